package kubeapi

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
)

func checkConfigMap(object *field) {
	size := 0
	for entry := range object.get("data").entries() {
		entry.keyIs(dataKey)
		size += len(entry.text())
	}
	for entry := range object.get("binaryData").entries() {
		entry.keyIs(dataKey)
		size += len(entry.decoded())
		if object.get("data").has(entry.key) {
			entry.fail(DuplicateEntry, "is a key of data too", "remove one of them")
		}
	}
	checkDataSize(object, size)
}

func checkDataSize(object *field, size int) {
	const limit = 1 << 20
	if size > limit {
		object.get("data").conflict(InvalidValue, fmt.Sprintf("takes more than %d bytes", limit), "split the object")
	}
}

func (f *field) decoded() string {
	data, _ := base64.StdEncoding.DecodeString(f.text())
	return string(data)
}

// secretEntry is a value of a Secret, and where it is written.
type secretEntry struct {
	at    *field
	value string
}

// secretData lays stringData over data, as the server does. A null is an empty value.
func secretData(secret *field) map[string]secretEntry {
	entries := map[string]secretEntry{}
	for key := range secret.get("data").fields() {
		at := secret.at("data", key)
		entries[key] = secretEntry{at, at.decoded()}
	}
	for key := range secret.get("stringData").fields() {
		at := secret.at("stringData", key)
		entries[key] = secretEntry{at, at.text()}
	}
	return entries
}

func checkSecret(object *field) {
	entries, size := secretData(object), 0
	for _, entry := range entries {
		if entry.at.exists() {
			entry.at.keyIs(dataKey)
		}
		size += len(entry.value)
	}
	checkDataSize(object, size)

	require := func(key string) secretEntry {
		if entries[key].at == nil {
			object.get("data").requireFor(key, "in a Secret of this type")
		}
		return entries[key]
	}
	switch object.get("type").text() {
	case "kubernetes.io/tls":
		require("tls.crt")
		require("tls.key")
	case "kubernetes.io/ssh-auth":
		require("ssh-privatekey")
	case "kubernetes.io/basic-auth":
		if entries["username"].at == nil {
			require("password")
		}
	case "kubernetes.io/dockerconfigjson":
		require(".dockerconfigjson").isJSON()
	case "kubernetes.io/dockercfg":
		require(".dockercfg").isJSON()
	case "kubernetes.io/service-account-token":
		object.at("metadata", "annotations").requireFor("kubernetes.io/service-account.name", "in a Secret of this type")
	}
}

func (e secretEntry) isJSON() {
	if e.at != nil && json.Unmarshal([]byte(e.value), new(map[string]any)) != nil {
		e.at.conflict(InvalidValue, "is not a JSON object", "give it the content of Docker's config.json")
	}
}
