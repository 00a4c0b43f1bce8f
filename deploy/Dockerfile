# One image for every service of docker-compose.yml. On its own it runs "tadpole up".
FROM debian:12-slim AS build
WORKDIR /source
COPY scripts/dependencies.sh scripts/
RUN scripts/dependencies.sh run
COPY . .
RUN make deb

FROM debian:12-slim
COPY --from=build /source/build/tadpole_*.deb /tmp/
# A new volume takes the owner of the folder that it is mounted on.
RUN groupadd --gid 10001 tadpole \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/tadpole --no-create-home tadpole \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        /tmp/tadpole_*.deb git poppler-utils poppler-data python3 python3-venv nodejs universal-ctags \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* /etc/tadpole/tadpole.env /run/tadpole \
    && install -d -o tadpole -g tadpole -m 700 /var/lib/tadpole /run/tadpole /run/redis-tadpole

USER 10001:10001
WORKDIR /var/lib/tadpole
ENV TADPOLE_DATA=/var/lib/tadpole BIND_ADDRESS=0.0.0.0
EXPOSE 8000
HEALTHCHECK CMD ["tadpole", "serve", "keeper", "--check"]
ENTRYPOINT ["tadpole"]
CMD ["up"]
