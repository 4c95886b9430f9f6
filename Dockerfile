FROM python:3.11-slim

# RDKit's drawing code and LightGBM link to these.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libexpat1 libgomp1 libxext6 libxrender1 \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir "/source[serve]" \
    && useradd --create-home shiftdb \
    && install -d -o shiftdb /cache

USER shiftdb
ENV SHIFTDB_CACHE=/cache
ENTRYPOINT ["shiftdb"]
CMD ["serve", "--host", "0.0.0.0"]
