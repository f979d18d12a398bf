domain: shop
descriptors:
  - key: user
    rate_limit: {unit: hour, requests_per_unit: 2}
