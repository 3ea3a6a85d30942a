FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/secondkey \
    && /opt/secondkey/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
# tini reaps the processes that Terraform's provisioners leave behind.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 secondkey \
    && install --directory --owner secondkey --mode 700 /data
# Use the version that wrote your state.
COPY --from=hashicorp/terraform:1.15.5 /bin/terraform /usr/local/bin/terraform
COPY --from=build /opt/secondkey /opt/secondkey
ENV PATH=/opt/secondkey/bin:$PATH \
    SECONDKEY_CONFIG=/etc/secondkey/secondkey.yaml \
    SECONDKEY_DATA=/data \
    SECONDKEY_LOG_FORMAT=json
USER 10001
VOLUME /data
ENTRYPOINT ["tini", "--", "secondkey"]
CMD ["run"]
