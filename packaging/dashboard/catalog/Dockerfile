# Drover's extension catalog, for a Rancher without internet access. Rancher names the Service after the image and the
# chart names that Service, so the image must be called ui-extension-drover.
FROM busybox:1.37.0
COPY www /www
USER 65534:65534
EXPOSE 8080
# As the first process, httpd would ignore a polite signal. It has no state to save.
STOPSIGNAL SIGKILL
CMD ["httpd", "-f", "-p", "8080", "-h", "/www"]
