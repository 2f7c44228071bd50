helmGlobals: {chartHome: ../charts}
helmCharts: [{name: db, releaseName: plain}]
configMapGenerator: [{name: plain, behavior: merge, literals: [port=5432]}]
