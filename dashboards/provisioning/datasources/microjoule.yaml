# Grafana fills in each variable from its environment.
apiVersion: 1
datasources:
  - name: microjoule
    uid: microjoule
    type: grafana-postgresql-datasource
    access: proxy
    url: "$MICROJOULE_GRAFANA_ADDRESS"
    user: "$MICROJOULE_GRAFANA_ROLE"
    jsonData:
      # Here and not beside `user`, where it passes "Save and test" and then fails every panel.
      database: "$MICROJOULE_GRAFANA_DATABASE"
      sslmode: "$MICROJOULE_GRAFANA_SSLMODE"
      postgresVersion: 1500
      maxOpenConns: 8
    secureJsonData:
      password: "$MICROJOULE_GRAFANA_PASSWORD"
