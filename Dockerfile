FROM debian:12.12-slim

WORKDIR /opt/microjoule
COPY . .
RUN PIP_NO_CACHE_DIR=1 scripts/setup && rm -rf /var/lib/apt/lists/*

# A new volume takes its owner from the folder that it covers.
RUN useradd --create-home --groups dialout,plugdev microjoule \
    && install --directory --owner microjoule /var/cache/microjoule
USER microjoule
WORKDIR /home/microjoule
ENV PATH=/opt/microjoule/.venv/bin:$PATH MICROJOULE_CACHE=/var/cache/microjoule

ENTRYPOINT ["microjoule"]
