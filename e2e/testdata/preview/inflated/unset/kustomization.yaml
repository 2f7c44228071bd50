helmGlobals: {chartHome: ../charts}
helmCharts: [{name: db, releaseName: plain}, {name: db, releaseName: placed, namespace: own}]
