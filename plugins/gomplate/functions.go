package gomplate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"text/template"
	_ "time/tzdata" // the slim image has no zone files

	"github.com/google/uuid"
	"github.com/hairyhenderson/gomplate/v3/conv"
	"github.com/hairyhenderson/gomplate/v3/data"
	"github.com/hairyhenderson/gomplate/v3/funcs" //nolint:staticcheck // the only way to the functions without the unconfined Renderer

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// refusedFunctions reach a cloud or the host's network.
var refusedFunctions = []string{"aws", "ec2meta", "ec2dynamic", "ec2tag", "ec2tags", "ec2region", "gcp", "sockaddr"}

// experimentalKey equals gomplate's private context key. The public way to
// set it is in a package that would slow every start.
type experimentalKey = struct{}

// functions returns everything a template can call. A test compares it, name
// by name and method by method, with a classification of gomplate's own.
func (s *session) functions() template.FuncMap {
	ctx := context.WithValue(context.Background(), experimentalKey{}, true)
	all := template.FuncMap{}
	for _, create := range []func(context.Context) map[string]any{
		funcs.CreateBase64Funcs, funcs.CreateCollFuncs, funcs.CreateConvFuncs, funcs.CreateCryptoFuncs,
		funcs.CreateFilePathFuncs, funcs.CreateMathFuncs, funcs.CreateNetFuncs, funcs.CreatePathFuncs,
		funcs.CreateRandomFuncs, funcs.CreateReFuncs, funcs.CreateStringFuncs, funcs.CreateTestFuncs,
		funcs.CreateTimeFuncs, funcs.CreateUUIDFuncs,
	} {
		maps.Copy(all, create(ctx))
	}
	maps.Copy(all, funcs.CreateDataFuncs(ctx, nil)) // what would use the nil is replaced below

	env := envFuncs{seal(s.step)}
	coll := collFuncs{original[*funcs.CollFuncs](all, "coll"), env, seal(s)}
	conversions := convFuncs{original[*funcs.ConvFuncs](all, "conv"), env}
	math := mathFuncs{original[*funcs.MathFuncs](all, "math")}
	strings := stringFuncs{original[*funcs.StringFuncs](all, "strings"), s.allowsNil()}
	test := testFuncs{original[*funcs.TestFuncs](all, "test")}
	maps.Copy(all, template.FuncMap{
		"coll": namespace(coll),
		"conv": namespace(conversions),
		"data": namespace(dataFuncs{original[*funcs.DataFuncs](all, "data")}),
		"net":  namespace(netFuncs{original[*funcs.NetFuncs](all, "net")}),
		"env":  namespace(env),
		"file": namespace(fileFuncs{seal(s.step)}),
		"tmpl": namespace(s.templates),
		"loom": namespace(loomFuncs{seal(s.step)}),

		"crypto":  namespace(cryptoFuncs{original[*funcs.CryptoFuncs](all, "crypto"), seal(s.execution)}),
		"random":  namespace(randomFuncs{original[*funcs.RandomFuncs](all, "random"), seal(s.execution)}),
		"time":    namespace(timeFuncs{original[*funcs.TimeFuncs](all, "time"), seal(s.execution)}),
		"uuid":    namespace(uuidFuncs{original[*funcs.UUIDFuncs](all, "uuid"), seal(s.execution)}),
		"strings": namespace(strings),
		"math":    namespace(math),
		"regexp":  namespace(regexpFuncs{original[*funcs.ReFuncs](all, "regexp")}),
		"test":    namespace(test),
		"semver":  namespace(semverFuncs{}),

		// gomplate's aliases are bound to the original methods.
		"add":        math.Add,
		"sub":        math.Sub,
		"mul":        math.Mul,
		"div":        math.Div,
		"rem":        math.Rem,
		"pow":        math.Pow,
		"seq":        math.Seq,
		"bool":       conversions.Bool,
		"ternary":    test.Ternary,
		"flatten":    coll.Flatten,
		"indent":     strings.Indent,
		"quote":      strings.Quote,
		"squote":     strings.Squote,
		"shellQuote": strings.ShellQuote,

		"jq":     coll.JQ,
		"set":    coll.Set,
		"unset":  coll.Unset,
		"getenv": env.Getenv,
		"has":    env.has,
		"index":  env.index,
		"json":   dataFuncs{}.JSON,
		"tpl":    s.templates.Inline,

		"ds":                  s.data.parsed,
		"datasource":          s.data.parsed,
		"include":             s.data.include,
		"defineDatasource":    s.data.define,
		"datasourceExists":    s.data.checkExists,
		"datasourceReachable": s.data.reachable,
		"listDatasources":     s.data.list,

		sharedPrefix + "ds":         s.data.shared,
		sharedPrefix + "datasource": s.data.shared,
		startFileFunc:               s.startFile,
	})
	for _, name := range refusedFunctions {
		all[name] = func(...any) (any, error) { return refuse(name) }
	}
	// uuid.V1 would otherwise give away the host's MAC address.
	uuid.SetNodeID([]byte(rand.Text()))
	return all
}

// sealed holds what a namespace needs. Templates can pass a namespace to
// printf and jsonpath, which walk unexported fields but cannot enter a closure.
type sealed[T any] func() T

func seal[T any](value T) sealed[T] { return func() T { return value } }

func namespace(methods any) func() any { return func() any { return methods } }

func original[T any](all template.FuncMap, name string) T {
	return all[name].(func() any)().(T) //nolint:forcetypeassert // a test covers each
}

func refuse(name string) (any, error) {
	return nil, &fault.Error{Fault: name + " is refused: it would use the sidecar's own network or identity",
		Fix: "pass the value in plugin.env, or ask the operator for a datasource", Kind: fault.ErrRefused}
}

func (s *session) startFile(input int) (string, error) {
	if input < 0 || input >= len(s.joined.files) {
		return "", errors.New("this function is not for templates")
	}
	s.out.startFile(input)
	return "", nil
}

// The wrappers embed gomplate's types under these unexported names, so that a
// template cannot reach the original as a field.
type (
	gomplateColl    = funcs.CollFuncs
	gomplateConv    = funcs.ConvFuncs
	gomplateCrypto  = funcs.CryptoFuncs
	gomplateData    = funcs.DataFuncs
	gomplateMath    = funcs.MathFuncs
	gomplateRegexp  = funcs.ReFuncs
	gomplateTest    = funcs.TestFuncs
	gomplateNet     = funcs.NetFuncs
	gomplateStrings = funcs.StringFuncs
)

type collFuncs struct {
	*gomplateColl
	env     envFuncs
	session sealed[*session]
}

func (c collFuncs) Has(in any, key string) (bool, error) { return c.env.has(in, key) }

type convFuncs struct {
	*gomplateConv
	env envFuncs
}

func (c convFuncs) Has(in any, key string) (bool, error) { return c.env.has(in, key) }

type dataFuncs struct{ *gomplateData }

// JSON is gomplate's, without its decryption of ejson with the host's keys.
func (dataFuncs) JSON(in any) (map[string]any, error) {
	parsed, err := data.YAML(conv.ToString(in)) // gomplate too reads JSON as YAML
	if _, encrypted := parsed["_public_key"]; encrypted {
		return nil, &fault.Error{Fault: "ejson is refused: decrypting it would use the sidecar's keys",
			Fix: "ask the operator for a filter that fills in secrets", Kind: fault.ErrRefused}
	}
	return parsed, err
}

type netFuncs struct{ *gomplateNet }

func (netFuncs) LookupIP(...any) (any, error)    { return refuse("net.LookupIP") }
func (netFuncs) LookupIPs(...any) (any, error)   { return refuse("net.LookupIPs") }
func (netFuncs) LookupCNAME(...any) (any, error) { return refuse("net.LookupCNAME") }
func (netFuncs) LookupSRV(...any) (any, error)   { return refuse("net.LookupSRV") }
func (netFuncs) LookupSRVs(...any) (any, error)  { return refuse("net.LookupSRVs") }
func (netFuncs) LookupTXT(...any) (any, error)   { return refuse("net.LookupTXT") }

// loomFuncs are the functions that gomplate does not have.
type loomFuncs struct{ step sealed[*render.Step] }

// Secret returns the Application's stable generated value for a name.
func (l loomFuncs) Secret(name, expression any) (string, error) {
	return l.step().Secret(fmt.Sprint(name), fmt.Sprint(expression))
}
