# A throw-away OceanBase for `POWERCONTEXT_E2E_DATABASE=oceanbase make harness-compose-acceptance`, which picks the
# port and the password, and removes the container with its data afterwards.
services:
  oceanbase:
    image: ${POWERCONTEXT_E2E_OCEANBASE_IMAGE:-ghcr.io/oceanbase/oceanbase-ce:4.3.5.6-106000012026040916}
    ports:
      - 127.0.0.1:${OCEANBASE_PORT:-2881}:2881
    environment:
      MODE: slim
      OB_DATABASE: ready # created by the image as it finishes starting, which is what the health check waits for
      OB_TENANT_PASSWORD: ${OCEANBASE_PASSWORD:?set it to any password for the test tenant}
    ulimits:
      nofile: 65536
    healthcheck:
      test: obclient --host=127.0.0.1 --port=2881 --user=root@test --password="$$OB_TENANT_PASSWORD" --execute='USE ready'
      interval: 3s
      timeout: 10s
      start_period: 10m
