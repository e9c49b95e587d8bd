apiVersion: 1
providers:
  - name: microjoule
    folder: microjoule
    type: file
    options:
      path: "$GF_PATHS_PROVISIONING/dashboards/microjoule"
