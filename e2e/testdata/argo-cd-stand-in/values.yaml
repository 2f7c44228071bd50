global: {env: []}
repoServer: {env: []}
