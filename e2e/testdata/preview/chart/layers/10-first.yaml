{size: first, first: true}
