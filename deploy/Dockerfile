# An image of one game, with matchwood-gateway and matchwood-load. From Matchwood's root folder:
#   docker build -f deploy/Dockerfile -t arena .
#   docker build -f deploy/Dockerfile -t dots --build-context game=../dots --build-arg GAME=dots .

# A CMake project that calls find_package(matchwood). --build-context game=FOLDER replaces this stage.
FROM scratch AS game
COPY examples/arena /

FROM debian:12-slim AS matchwood
WORKDIR /matchwood
COPY scripts/packages.sh scripts/
RUN bash -c 'source scripts/packages.sh && install_missing "${BUILD_PACKAGES[@]}" ca-certificates esbuild npm'
COPY . .
RUN cmake --preset release -DMATCHWOOD_TESTS=OFF -DMATCHWOOD_EXAMPLES=OFF -DMATCHWOOD_BENCHMARKS=OFF \
 && cmake --build build/release --parallel "$(nproc)" \
 && cmake --install build/release

FROM matchwood AS build
# More Debian packages that the game's build needs.
ARG PACKAGES=
RUN bash -c 'source scripts/packages.sh && install_missing $PACKAGES'
# The CMake target of the game's program.
ARG GAME=arena
COPY --from=game / /game
RUN cmake -S /game -B /build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=/build/bin \
 && cmake --build /build --parallel "$(nproc)" --target "$GAME" \
 && install -D "/build/bin/$GAME" /programs/game \
 && install /usr/local/bin/matchwood-* /programs \
 && bash deploy/runtime_packages.sh /programs/* >/runtime-packages

FROM debian:12-slim
COPY --from=build /runtime-packages /usr/local/share/runtime-packages
RUN apt-get update \
 && xargs apt-get install -y --no-install-recommends ca-certificates curl tini </usr/local/share/runtime-packages \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 65532 --user-group --home-dir /var/lib/matchwood --create-home --skel /dev/null matchwood
COPY --from=build /programs /usr/local/bin
COPY --chmod=755 deploy/supervise.sh /usr/local/bin/matchwood-supervise
USER 65532:65532
WORKDIR /var/lib/matchwood
# Matches outlive the process below this folder, and the container too if a volume holds it.
ENV STATE_DIRECTORY=/var/lib/matchwood/state
EXPOSE 7777/udp 7780 7781
# The admin port speaks HTTPS when it has a certificate and is bound beyond loopback.
HEALTHCHECK CMD probe="127.0.0.1:${MATCHWOOD_ADMIN_PORT:-7781}/healthz"; curl -fs "http://$probe" || curl -fsSk "https://$probe"
# Process 1 cannot end itself with a signal, as a server does after a crash or a hang.
ENTRYPOINT ["tini", "--", "game"]
