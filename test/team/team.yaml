team:
  ownConnections: true
groups: [dev, ops]
members:
  - email: lead@example.com
    role: admin
    groups: [ops]
  - email: dev@example.com
    groups: [dev]
connections:
  - name: billing
    origin: http://127.0.0.1:9/v1
    auth: header:x-key
    headers:
      x-version: 1.10
    credential:
      env: BILLING_KEY
  - name: reports
    origin: http://127.0.0.1:9/reports
    auth: oauth-client
    tokenUrl: http://127.0.0.1:9/token
    scope: read
hosts:
  - name: web-1
    address: 127.0.0.1
    port: 2222
    login: deploy
    tags: [web]
    key: 256 SHA256:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA (ECDSA)
rules:
  - effect: allow
    group: dev
    connection: billing
    methods: [GET]
    path: /v1/café/**
  - effect: ask
    group: ops
    host: tag:web
    command: systemctl restart
    adminApproval: true
  - effect: deny
    everyone: true
    host: "*"
    command: true
