FROM python:3.11-slim
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[postgres,redis]" \
    && rm -r /source && useradd --system ledger && install -d -o ledger /data
USER ledger
ENV RATING_LEDGER_DB=/data/ratings.db NUMBA_CACHE_DIR=/data/compiled
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["rating-ledger"]
CMD ["serve", "--host", "0.0.0.0"]
