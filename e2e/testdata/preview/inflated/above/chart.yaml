apiVersion: builtin
kind: HelmChartInflationGenerator
metadata: {name: db}
chartHome: ../charts
name: db
releaseName: generated
