{size: deep, deep: true}
