package gomplate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/hairyhenderson/gomplate/v3/coll"
	"github.com/hairyhenderson/gomplate/v3/data"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
	"github.com/argocd-loom/argocd-loom/render"
)

// datasource is the operator's, by name, or else a URL.
type datasource struct {
	operators string
	url       *url.URL
	header    http.Header
	workDir   workDir
	merging   bool
}

func newDatasource(at location) (*datasource, error) {
	u, err := url.Parse(at.URL)
	if err != nil || at.URL == "" {
		return nil, &fault.Error{Fault: "a datasource's URL is empty or invalid", Fix: "give a path in the repository, or an https URL"}
	}
	if at.URL == "-" {
		u.Scheme = "stdin"
	}
	if !slices.Contains([]string{"", "file", "http", "https", "env", "merge"}, u.Scheme) {
		return nil, &fault.Error{Fault: u.Scheme + " datasources are refused: they would use the sidecar's own network or identity",
			Fix: "use a file in the repository or a granted URL; the operator can declare a filter for a secret store", Kind: fault.ErrRefused}
	}
	return &datasource{url: u, header: at.Header, workDir: at.workDir}, nil
}

func (d *datasource) file() (name string, isFile bool) {
	if d.url == nil || d.url.Scheme != "" && d.url.Scheme != "file" {
		return "", false
	}
	return d.workDir.resolve(cmp.Or(d.url.Path, d.url.Opaque)), true
}

// datasources reads and parses each datasource once. gomplate parses on every call.
type datasources struct {
	session  *session
	declared map[string]*datasource
	cache    map[readKey]*content
}

type readKey struct {
	source  *datasource
	subpath string
}

// declare keeps the first definition of an alias, as gomplate does.
func (d *datasources) declare(alias string, at location) error {
	if d.exists(alias) {
		return nil
	}
	source, err := newDatasource(at)
	if err != nil {
		return err
	}
	if name, isFile := source.file(); isFile {
		d.session.sideFiles[path.Clean(name)] = true
	}
	d.declared[alias] = source
	return nil
}

func (d *datasources) define(alias, target string) (string, error) {
	if alias == "" {
		return "", errors.New("the alias is empty")
	}
	return "", d.declare(alias, location{URL: target})
}

func (d *datasources) exists(alias string) bool { return d.declared[alias] != nil }

// checkExists is datasourceExists. A missing policy may have declared alias, and a false could switch objects off.
func (d *datasources) checkExists(alias string) (bool, error) {
	if d.exists(alias) {
		return true, nil
	}
	return false, d.session.step.Sources.RequirePolicy(fmt.Sprintf("whether the datasource %q exists", alias))
}

func (d *datasources) list() ([]string, error) {
	return slices.Sorted(maps.Keys(d.declared)), d.session.step.Sources.RequirePolicy("the result of listDatasources")
}

// reachable fails on a refusal: a quiet false could switch objects off.
func (d *datasources) reachable(alias string, subpath ...string) (bool, error) {
	if !d.exists(alias) {
		return d.checkExists(alias)
	}
	_, err := d.lookUp(alias, subpath)
	if errors.Is(err, fault.ErrRefused) {
		return false, err
	}
	return err == nil, nil
}

func (d *datasources) include(alias string, subpath ...string) (string, error) {
	read, err := d.lookUp(alias, subpath)
	if err != nil {
		return "", err
	}
	return string(read.body), nil
}

// parsed returns a value of the caller's own, as if it had been parsed anew.
func (d *datasources) parsed(alias string, subpath ...string) (any, error) {
	value, err := d.shared(alias, subpath...)
	return copyOf(value), err
}

// shared returns the cached value, which must not be changed.
func (d *datasources) shared(alias string, subpath ...string) (any, error) {
	read, err := d.lookUp(alias, subpath)
	if err != nil {
		return nil, err
	}
	return read.parse(d.session.step)
}

func (d *datasources) lookUp(alias string, subpath []string) (*content, error) {
	if !d.exists(alias) {
		if u, err := url.Parse(alias); err != nil || !u.IsAbs() {
			return nil, &fault.Error{Fault: fmt.Sprintf("there is no datasource %q", strings.SplitN(alias, ":", 2)[0]),
				Fix: "declare it in LOOM_GOMPLATE_DATASOURCES or with defineDatasource, or ask the operator to add it to `datasources` in the policy"}
		}
		if err := d.declare(alias, location{URL: alias}); err != nil {
			return nil, err
		}
	}
	return d.read(d.declared[alias], append(subpath, "")[0])
}

func (d *datasources) read(source *datasource, subpath string) (*content, error) {
	key := readKey{source, subpath}
	if read, ok := d.cache[key]; ok {
		return read, nil
	}
	relative, err := url.Parse(subpath)
	if err != nil {
		return nil, &fault.Error{Fault: "a datasource's sub-path is not a valid relative URL", Fix: "escape it with urlquery"}
	}
	read, err := d.fetch(source, relative)
	if err != nil {
		return nil, err
	}
	if read.plain, err = sops.Of(d.session.step.Sources).Open(read.name, read.body); err != nil {
		return nil, err
	} else if read.plain != nil {
		read.body = read.plain.Text
	}
	forced := relative.Query().Get("type")
	if source.url != nil {
		forced = cmp.Or(forced, source.url.Query().Get("type"))
	}
	read.mediaType = cmp.Or(strings.ReplaceAll(forced, " ", "+"), read.mediaType, typeByExtension(read.name))
	d.session.step.Hide(string(read.body))
	d.cache[key] = read
	return read, nil
}

func (d *datasources) fetch(source *datasource, relative *url.URL) (*content, error) {
	ctx, step := d.session.ctx, d.session.step
	if name, isFile := source.file(); isFile {
		if relative.Path != "" {
			name += "/" + relative.Path
		}
		return d.readFile(name)
	}
	var response *render.Response
	var err error
	switch {
	case source.operators != "":
		response, err = d.session.responses.load(fmt.Sprintf("datasource %q %q", source.operators, relative), func() (*render.Response, error) {
			return step.Sources.Datasource(ctx, source.operators, relative.String())
		})
	case source.url.Scheme == "env":
		name := cmp.Or(strings.TrimPrefix(source.url.Path, "/"), source.url.Opaque)
		value, err := envFuncs{seal(step)}.Getenv(name)
		return &content{name: "env:" + name, body: []byte(value)}, err
	case source.url.Scheme == "merge":
		return d.merge(source)
	default:
		target := source.url.ResolveReference(relative).String()
		response, err = d.session.responses.load(fmt.Sprintf("URL %q %q", target, source.header), func() (*render.Response, error) {
			return step.Sources.Fetch(ctx, target, source.header)
		})
	}
	if err != nil {
		return nil, err
	}
	return &content{name: response.URL, body: response.Body, mediaType: response.MediaType}, nil
}

func (d *datasources) readFile(name string) (*content, error) {
	step := d.session.step
	if !strings.HasSuffix(name, "/") {
		body, err := step.Sources.ReadFile(name)
		name = path.Clean(name)
		d.session.sideFiles[name] = true
		return &content{name: name, body: body}, err
	}
	names, err := fileFuncs{seal(step)}.ReadDir(name)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(names)
	return &content{name: name, body: body, mediaType: jsonArrayType}, err
}

// merge reads merge:a|b, where each part is an alias or a URL, and the first wins.
func (d *datasources) merge(source *datasource) (*content, error) {
	parts := strings.Split(source.url.Opaque, "|")
	if source.merging || len(parts) < 2 {
		return nil, &fault.Error{Fault: "a merge datasource includes itself, or has fewer than two parts", Fix: "write it like merge:overrides|defaults"}
	}
	source.merging = true
	defer func() { source.merging = false }()
	layers := make([]map[string]any, len(parts))
	for i, part := range parts {
		var err error
		inner := d.declared[part]
		if inner == nil {
			if inner, err = newDatasource(location{URL: part, workDir: source.workDir}); err != nil {
				return nil, err
			}
		}
		read, err := d.read(inner, "")
		if err != nil {
			return nil, err
		}
		value, err := read.parse(d.session.step)
		if err != nil {
			return nil, err
		}
		var isMap bool
		if layers[i], isMap = value.(map[string]any); !isMap {
			return nil, &fault.Error{Fault: read.name + " is not a map, so it cannot be merged", Fix: "make it one, or give its type with ?type="}
		}
	}
	merged, err := coll.Merge(layers[0], layers[1:]...)
	if err != nil {
		return nil, err
	}
	text, err := data.ToYAML(merged)
	return &content{name: "a merge datasource", body: []byte(text), mediaType: yamlType}, err
}
