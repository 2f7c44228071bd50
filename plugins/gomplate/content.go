package gomplate

import (
	"errors"
	"fmt"
	"mime"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/hairyhenderson/gomplate/v3/data"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/render"
)

const (
	jsonType      = "application/json"
	jsonArrayType = "application/array+json"
	yamlType      = "application/yaml"
	tomlType      = "application/toml"
	csvType       = "text/csv"
	envType       = "application/x-env"
	cueType       = "application/cue"
	textType      = "text/plain"
)

// typeByExtension does not ask the system, whose table differs between machines.
func typeByExtension(name string) string {
	switch strings.ToLower(path.Ext(name)) {
	case ".json":
		return jsonType
	case ".yaml", ".yml":
		return yamlType
	case ".toml":
		return tomlType
	case ".csv":
		return csvType
	case ".cue":
		return cueType
	case ".env":
		return envType
	}
	return textType
}

// content is what a datasource held.
type content struct {
	name      string // safe to print
	body      []byte
	mediaType string
	value     any
	isParsed  bool
	plain     *sops.Plain // nil unless it was encrypted
}

// parse uses gomplate's parsers, but none of their errors, which quote the content.
func (c *content) parse(step *render.Step) (any, error) {
	if c.isParsed {
		return c.value, nil
	}
	mediaType, _, _ := mime.ParseMediaType(c.mediaType)
	text := yamlval.Text(c.body)
	var value any
	var err error
	switch mediaType {
	case jsonType:
		if value, err = (dataFuncs{}).JSON(text); err != nil && !errors.Is(err, fault.ErrRefused) {
			value, err = data.JSONArray(text)
		}
	case jsonArrayType:
		value, err = data.JSONArray(text)
	case yamlType, "application/x-yaml", "text/yaml":
		if value, err = data.YAML(text); err != nil {
			value, err = data.YAMLArray(text)
		}
	case tomlType:
		value, err = data.TOML(text)
	case csvType:
		value, err = data.CSV(text)
	case envType:
		value, err = c.parseEnv(text)
	case textType, "application/text":
		value = string(c.body)
	case cueType:
		return nil, refuseCUE(c.name)
	case "text/html":
		return nil, &fault.Error{Fault: c.name + " is an HTML page, not data", Fix: "use the URL of the raw file; a login page means that credentials are missing"}
	default:
		return nil, &fault.Error{Fault: fmt.Sprintf("%s has the type %q, which gomplate does not parse", c.name, mediaType), Fix: "end its URL in ?type=application/yaml or another type, or use include"}
	}
	if errors.Is(err, fault.ErrRefused) {
		return nil, err
	} else if err != nil {
		if err := yamlval.CheckEncoding(text); err != nil {
			return nil, fault.At(fault.Position{File: c.name}, err)
		}
		if mediaType == envType { // parseDotenv quotes no content
			return nil, fault.At(fault.Position{File: c.name}, err)
		}
		return nil, &fault.Error{At: fault.Position{File: c.name, Line: lineIn(err)}, Fault: "this datasource is not a valid " + mediaType + " map or list",
			Fix: "correct it; its content is not shown, as it may be secret"}
	}
	step.Hide(value)
	c.value, c.isParsed = copyOf(value), true
	return c.value, nil
}

func lineIn(parseErr error) int {
	matches := regexp.MustCompile(`(?i)\bline (\d+)`).FindAllStringSubmatch(parseErr.Error(), -1)
	if matches == nil {
		return 0
	}
	line, _ := strconv.Atoi(matches[len(matches)-1][1]) // the content comes first
	return line
}

func (c *content) parseEnv(text string) (map[string]any, error) {
	if c.plain != nil && c.plain.Format == sops.Dotenv {
		entries := map[string]any{}
		for _, pair := range c.plain.Pairs {
			entries[pair.Name] = pair.Value
		}
		return entries, nil
	}
	return parseDotenv(text)
}
