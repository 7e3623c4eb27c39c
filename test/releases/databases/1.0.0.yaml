team:
  ownConnections: true
  requireTotp: false
groups: [dev, ops]
members:
  - email: dev@example.com
    role: member
    groups: [dev]
    disabled: true
  - email: kept@example.com
    role: member
    groups: [dev]
  - email: lead@example.com
    role: admin
    groups: [ops]
  - email: owner@localhost
    role: admin
connections:
  - name: api
    origin: http://127.0.0.1:28418
    auth: none
  - name: billing
    origin: http://127.0.0.1:9/v1
    auth: header:x-key
    headers:
      x-version: "1.10"
    credential:
      env: CREDENTIAL_BILLING
  - name: github
    preset: github
  - name: reports
    origin: http://127.0.0.1:9/reports
    auth: oauth-client
    scope: read
    tokenUrl: http://127.0.0.1:9/token
hosts:
  - name: web
    address: 127.0.0.1
    port: 41963
    login: root
    key: SHA256:7l8jl7WKnncKRXnmIvdXV7iKYznF3aP4eC0r6jKkuus
  - name: web-1
    address: 127.0.0.1
    port: 2222
    login: deploy
    tags: [web]
    key: 256 SHA256:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA (ECDSA)
rules:
  - effect: allow
    everyone: true
    connection: api
    methods: [GET]
  - effect: allow
    group: dev
    connection: billing
    methods: [GET]
    path: /v1/café/**
  - effect: allow
    group: dev
    site: https://*.example.com
  - effect: allow
    group: ops
    host: web-*
    login: "*"
    command: git pull
    dirs: [/srv]
  - effect: allow
    member: kept@example.com
    host: web
  - effect: ask
    everyone: true
    connection: api
    methods: [POST]
  - effect: ask
    group: ops
    host: tag:web
    command: systemctl restart
    adminApproval: true
  - effect: deny
    everyone: true
    connection: github
    path: /repos/acme/*/keys/**
  - effect: deny
    everyone: true
    host: "*"
    command: "true"
