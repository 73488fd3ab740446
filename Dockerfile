FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/skillroute ./cmd/skillroute && mkdir /out/skills /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /
COPY LICENSE NOTICE /
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV SKILLROUTE_HOME=/data
EXPOSE 8900
ENTRYPOINT ["/skillroute"]
CMD ["serve", "--host=0.0.0.0", "--skills-dir=/skills"]
