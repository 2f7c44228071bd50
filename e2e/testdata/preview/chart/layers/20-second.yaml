{size: second, second: true}
