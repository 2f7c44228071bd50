resources: [../unset]
configMapGenerator: [{name: plain, behavior: merge, literals: [port=5432]}]
