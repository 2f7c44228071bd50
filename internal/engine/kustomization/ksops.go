package kustomization

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/joho/godotenv"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argocd-loom/argocd-loom/internal/dryrun"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

// ksopsConfig is a ksops generator. Its metadata names a program, which is never run.
type ksopsConfig struct {
	APIVersion string
	Kind       string
	Metadata   any
	Files      []string
	SecretFrom []ksopsSecret
}

type ksopsSecret struct {
	Metadata                 types.ObjectMeta
	Type                     string
	Files, BinaryFiles, Envs []string
}

// isKsops takes any version, since ksops itself looks at none.
func isKsops(config render.Object) bool {
	return strings.HasPrefix(config.APIVersion(), "viaduct.ai/") && (config.Kind() == "ksops" || config.Kind() == "ksops-exec")
}

// stageKsops evaluates a ksops generator. New objects are appended to k's
// resources, and those with a merge or replace behavior become patches.
func (b *build) stageKsops(ctx context.Context, f *folder, k *types.Kustomization, from provenance, config render.Object) error {
	objects, err := b.ksopsObjects(ctx, f, config)
	if err != nil {
		return err
	}
	name := "the output of the ksops generator " + config.Name()
	from.generator = new(identifierOf(config))
	var created []render.Object
	for _, object := range objects {
		behavior, err := takeGeneratorOptions(object)
		if err != nil {
			return err
		}
		if behavior != types.BehaviorMerge && behavior != types.BehaviorReplace {
			created = append(created, object)
		} else if err := b.stageOverride(f, k, entry{name: name, provenance: from}, object, behavior); err != nil {
			return err
		}
	}
	staged, err := b.stageObjects(name, from, created)
	k.Resources = append(k.Resources, staged)
	return err
}

func (b *build) readKsopsConfig(config render.Object) (fields ksopsConfig, err error) {
	encoded, _ := json.Marshal(config.Data) // it was decoded from JSON
	if err := json.Unmarshal(encoded, &fields); err != nil || fields.Files == nil && fields.SecretFrom == nil {
		return fields, &fault.Error{Fault: "the ksops generator has a field of the wrong type, or neither files nor secretFrom",
			Fix: "list manifests under files, or give each entry of secretFrom its metadata, type, files, binaryFiles and envs"}
	}
	strict := json.NewDecoder(bytes.NewReader(encoded))
	strict.DisallowUnknownFields()
	if err := strict.Decode(new(ksopsConfig)); err != nil {
		// ksops ignores such a field, and with a misspelt secretFrom it silently leaves Secrets out.
		return fields, &fault.Error{Fault: "the ksops generator has the " + strings.TrimPrefix(err.Error(), "json: "),
			Fix: "correct its spelling or indentation, or remove it"}
	}
	return fields, nil
}

func (b *build) ksopsObjects(ctx context.Context, f *folder, config render.Object) (objects []render.Object, err error) {
	fields, err := b.readKsopsConfig(config)
	if err != nil {
		return nil, err
	}
	for _, reference := range fields.Files {
		found, err := f.readEncrypted(ctx, reference)
		if err != nil {
			return nil, err
		}
		more, err := b.asKustomizeReads(found, fault.Position{File: found.name})
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	for _, secret := range fields.SecretFrom {
		data, err := b.ksopsSecret(ctx, f, secret)
		if err != nil {
			return nil, err
		}
		objects = append(objects, render.Object{Data: data, At: config.At})
	}
	return objects, nil
}

// readEncrypted refuses a plain file, as ksops does. In a dry run any file is empty.
func (f *folder) readEncrypted(ctx context.Context, reference string) (file, error) {
	sops.Of(f.sources).Expect(f.display(f.locate(reference)))
	found, err := f.read(ctx, reference)
	if dryrun.From(ctx) != nil {
		return file{plain: &sops.Plain{Format: sops.Dotenv}}, nil
	}
	if err == nil && found.plain == nil && !bytes.Contains(found.data, []byte("ENC[")) {
		err = &fault.Error{At: fault.Position{File: found.name}, Fault: "a ksops generator names this file, but it is not encrypted with SOPS",
			Fix: "encrypt it with `sops encrypt --in-place`; if it holds a secret and was pushed, change that"}
	}
	return found, err
}

func (b *build) ksopsSecret(ctx context.Context, f *folder, secret ksopsSecret) (map[string]any, error) {
	texts, binaries := map[string]any{}, map[string]any{}
	for i, entry := range slices.Concat(secret.Files, secret.BinaryFiles) {
		key, reference, hasKey := strings.Cut(entry, "=")
		if !hasKey {
			key, reference = path.Base(entry), entry
		}
		found, err := f.readEncrypted(ctx, reference)
		if err != nil {
			return nil, err
		}
		if i < len(secret.Files) && utf8.Valid(found.data) {
			texts[key] = string(found.data)
		} else {
			binaries[key] = base64.StdEncoding.EncodeToString(found.data)
		}
	}
	for _, reference := range secret.Envs {
		found, err := f.readEncrypted(ctx, reference)
		if err != nil {
			return nil, err
		}
		variables, err := parseKsopsEnvFile(found)
		if err != nil {
			return nil, err
		}
		for name, value := range variables {
			texts[name] = value
		}
		sops.Of(f.sources).AddSecrets(slices.Sorted(maps.Values(variables)))
	}
	var metadata any
	if err := yamlval.Into(secret.Metadata, &metadata); err != nil {
		return nil, err
	}
	object := map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": metadata}
	if secret.Type != "" {
		object["type"] = secret.Type
	}
	if len(texts) > 0 {
		object["stringData"] = texts
	}
	if len(binaries) > 0 {
		object["data"] = binaries
	}
	return object, nil
}

// parseKsopsEnvFile parses a decrypted file as ksops does: with godotenv, whatever
// its SOPS format. Variable references resolve only to earlier lines of the file.
func parseKsopsEnvFile(found file) (map[string]string, error) {
	if found.plain == nil {
		return nil, &fault.Error{At: fault.Position{File: found.name}, Fault: "this file is listed under envs, but it was not decrypted",
			Fix: "encrypt it with `sops encrypt --in-place`, and do not list it in LOOM_KEEP_ENCRYPTED"}
	}
	variables, err := godotenv.UnmarshalBytes(found.data)
	if err == nil {
		return variables, nil
	}
	// godotenv's error quotes the file, and has no line number.
	at := fault.Position{File: found.name}
	for _, pair := range found.plain.Pairs {
		if _, err := godotenv.Unmarshal(pair.Name + "=" + strings.ReplaceAll(pair.Value, "\n", `\n`)); err != nil {
			at.Line = pair.Line
			break
		}
	}
	return nil, &fault.Error{At: at, Fault: "this file is listed under envs, but it has an invalid variable name or an unterminated quote",
		Fix: "correct it with `sops edit`; a name may contain only letters, digits, _ and ."}
}
