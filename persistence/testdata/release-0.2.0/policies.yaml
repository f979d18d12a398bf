policies:
  api:
    subject: header X-Api-Key
    rules:
      requests: SLIDING 60 1m
  free:
    rules:
      tokens: BUCKET 1000 100s
      monthly: QUOTA 5000 MONTH TZ Europe/Berlin
      running: CONCURRENT 4 2m
      logins: FIXED 5 1m PENALTY 90s
