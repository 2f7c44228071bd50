namespace: top
resources: [../unset]
generators: [chart.yaml]
