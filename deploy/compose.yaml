# A game, Prometheus and Grafana on one Linux machine: docker compose -f deploy/compose.yaml up --build
# It needs Docker 23 and Compose 2.24. For your own game, set GAME to its CMake target and GAME_FOLDER to its project.
#
# All three use the host's network, so the server sees its players' own addresses and no packet is translated.
# Everything listens on loopback, until MATCHWOOD_* lines in game.env open the game's ports.
name: matchwood

x-service: &service
  network_mode: host
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

services:
  game:
    <<: *service
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      additional_contexts:
        game: ${GAME_FOLDER:-../examples/arena}
      args:
        GAME: ${GAME:-arena}
        PACKAGES: ${PACKAGES:-}
    env_file:
      - path: game.env
        required: false
    volumes:
      - game:/var/lib/matchwood # with the state folder
      # Folders, since a mounted file would not follow its renewal.
      - ./tls:/etc/matchwood/tls:ro
      - ./keys:/etc/matchwood/keys:ro
    # Matches wait in the volume for the next container. A server whose state is off drains instead.
    stop_signal: SIGUSR2
    stop_grace_period: 3600s # the server itself ends its drain, at drain_timeout

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
    volumes:
      - ./monitoring:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      # There is no account, and so no default password: whoever reaches the port can look, and only look.
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/matchwood.json
    volumes:
      - ./monitoring/grafana:/etc/grafana/provisioning:ro
      - grafana:/var/lib/grafana

volumes:
  game:
  prometheus:
  grafana:
