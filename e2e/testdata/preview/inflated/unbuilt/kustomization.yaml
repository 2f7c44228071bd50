helmGlobals: {chartHome: ../charts}
helmCharts: [{name: locked, releaseName: app}]
