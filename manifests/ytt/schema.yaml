#@data/values-schema
---
#@overlay/match missing_ok=True
loom:
  #@schema/desc "The sidecar's image."
  #@schema/validation min_len=1
  image: ""
  #@schema/desc "Run argocd-loom serve: one container for every plugin name, with probes and metrics."
  serve: false
  #@schema/desc "With serve: plugin names to leave to a sidecar of your own."
  skipPlugins: [""]
  #@schema/desc "Without serve: more plugin names, each with a sidecar of its own."
  names:
    #@schema/validation ("a name other than loom", lambda entry: entry["name"] not in ["", "loom"])
    - name: ""
      #@schema/desc "Its engine. gomplate, carvel-ytt and oc-template need none."
      engine: ""
      #@schema/desc "Run the entry of this name under plugins in the policy, in place of an engine."
      fromPolicy: false
  #@schema/desc "Give the sidecars a service account token, to read OpenShift Templates."
  clusterTemplates: false
  #@schema/desc "Send every plugin only the folder that manifest-generate-paths covers."
  generatePaths: false
  #@schema/desc "Claim Applications that name no plugin."
  discover: false
