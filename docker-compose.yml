services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_DB: shiftdb
      POSTGRES_USER: shiftdb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password and put it in POSTGRES_PASSWORD}
    ports:
      - "127.0.0.1:${POSTGRES_PORT:-5432}:5432"
    volumes:
      - postgres-data:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # Over TCP: during first start a temporary server already answers on the socket.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=shiftdb", "--dbname=shiftdb"]
      interval: 5s
      timeout: 5s
      retries: 12

volumes:
  postgres-data:
