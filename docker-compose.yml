# One server, with its demo on port 8000:   docker compose up
# Two replicas behind HAProxy on port 8080: STEADYFACE_API_KEYS=owner:key docker compose up proxy
name: steadyface

x-settings: &settings
  STEADYFACE_API_KEYS: ${STEADYFACE_API_KEYS:-}
  STEADYFACE_CORS_ORIGINS: ${STEADYFACE_CORS_ORIGINS:-}
  STEADYFACE_ALLOWED_SOURCES: ${STEADYFACE_ALLOWED_SOURCES:-}
  # Where WebRTC publishers reach this host. For other machines, set it to the host's own address.
  STEADYFACE_ANNOUNCED_ADDRESS: ${STEADYFACE_ANNOUNCED_ADDRESS:-127.0.0.1}

x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-server: &server
  <<: *locked-down
  build: .
  stop_grace_period: 20s

x-replica: &replica
  <<: *server
  profiles: [scale]
  depends_on: [redis]
  networks:
    default:
      aliases: [replicas]

# The UDP ports lie below those that Linux and Windows hand out or reserve by themselves.
services:
  server:
    <<: *server
    environment:
      <<: *settings
      STEADYFACE_UDP_PORTS: 20000-20019
    ports: ["8000:8000", "20000-20019:20000-20019/udp"]

  proxy:
    <<: *locked-down
    profiles: [scale]
    image: haproxy:3.2-alpine
    depends_on: [replica-1, replica-2]
    environment:
      REPLICAS: replicas:8000
    volumes: ["./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ports: ["8080:8080"]

  # Video goes straight to a replica, not through the proxy, so each has UDP ports of its own.
  replica-1:
    <<: *replica
    environment:
      <<: *settings
      STEADYFACE_REDIS_URL: redis://redis:6379
      STEADYFACE_UDP_PORTS: 20020-20039
    ports: ["20020-20039:20020-20039/udp"]

  replica-2:
    <<: *replica
    environment:
      <<: *settings
      STEADYFACE_REDIS_URL: redis://redis:6379
      STEADYFACE_UDP_PORTS: 20040-20059
    ports: ["20040-20059:20040-20059/udp"]

  # Nothing is kept on disk: the replicas refill a Redis that restarts.
  redis:
    <<: *locked-down
    profiles: [scale]
    image: redis:7.2-alpine
    user: redis
    command: [redis-server, --save, ""]
