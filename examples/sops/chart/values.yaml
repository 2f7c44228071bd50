db:
  user: shop
