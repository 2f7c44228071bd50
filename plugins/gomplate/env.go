package gomplate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"github.com/hairyhenderson/gomplate/v3/coll"
	"github.com/hairyhenderson/gomplate/v3/conv"

	"github.com/argocd-loom/argocd-loom/render"
)

// envPrefix is what Argo CD prepends to the names in plugin.env.
const envPrefix = "ARGOCD_ENV_"

// environment is .Env. Its own type lets index and has refuse a variable that
// is not granted, where a plain map would answer "" or false.
type environment map[string]string

type envFuncs struct{ step sealed[*render.Step] }

// Getenv gives the default for an empty variable too, as gomplate does.
func (e envFuncs) Getenv(key any, fallback ...string) (string, error) {
	name := conv.ToString(key)
	e.step().Claim(strings.TrimPrefix(name, envPrefix))
	value, _, err := e.step().Getenv(name)
	if value == "" && err == nil {
		value, err = e.fromFile(name + "_FILE")
	}
	if value == "" && len(fallback) > 0 {
		value = fallback[0]
	}
	return value, err
}

// fromFile is gomplate's fallback from X to the file that X_FILE names, kept
// inside the repository.
func (e envFuncs) fromFile(variable string) (string, error) {
	file, _, err := e.step().Getenv(variable)
	_, granted := e.step().Sources.Environ()[variable]
	// A value's bare name was never a variable to gomplate, so LOG_FILE does not answer for LOG.
	if err != nil || file == "" || !granted && !strings.HasPrefix(variable, envPrefix) {
		return "", err
	}
	text, err := fileFuncs(e).Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(text), err
}

func (e envFuncs) ExpandEnv(text any) (expanded string, failed error) {
	expanded = os.Expand(conv.ToString(text), func(name string) string {
		value, err := e.Getenv(name)
		failed = cmp.Or(failed, err)
		return value
	})
	return expanded, failed
}

func (e envFuncs) has(in any, key string) (bool, error) {
	if _, isEnv := in.(environment); isEnv {
		_, found, err := e.step().Getenv(key)
		return found, err
	}
	return coll.Has(exposeKeys(in, key), key), nil
}

// index replaces text/template's, which cannot be wrapped.
func (e envFuncs) index(item any, keys ...any) (_ any, err error) {
	for _, key := range keys {
		name, isName := key.(string)
		switch container := exposeKeys(item, key).(type) {
		case environment:
			item, _, err = e.step().Getenv(name)
		case map[string]any:
			if item = container[name]; !isName {
				err = fmt.Errorf("a key of type %T cannot index this map", key)
			}
		default:
			item, err = element(reflect.Indirect(reflect.ValueOf(item)), reflect.ValueOf(key))
		}
		if err != nil {
			return nil, err
		}
	}
	return item, nil
}

func element(container, key reflect.Value) (any, error) {
	switch kind := container.Kind(); {
	case !container.IsValid() || !key.IsValid():
		return nil, errors.New("index of or by nil")
	case kind == reflect.Map && key.Type().AssignableTo(container.Type().Key()):
		if entry := container.MapIndex(key); entry.IsValid() {
			return entry.Interface(), nil
		}
		return reflect.Zero(container.Type().Elem()).Interface(), nil
	case (kind == reflect.Slice || kind == reflect.Array || kind == reflect.String) && (key.CanInt() || key.CanUint()):
		at := conv.ToInt(key.Interface())
		if at < 0 || at >= container.Len() {
			return nil, fmt.Errorf("index out of range: %d", at)
		}
		return container.Index(at).Interface(), nil
	}
	return nil, fmt.Errorf("a %s cannot be indexed by a %s", container.Type(), key.Type())
}
