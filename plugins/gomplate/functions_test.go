package gomplate

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/hairyhenderson/gomplate/v3"
	"github.com/hairyhenderson/gomplate/v3/data"
	"github.com/hairyhenderson/gomplate/v3/tmpl"

	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/render"
)

// Each of gomplate's functions is in one of three classes. After an upgrade,
// read the source of any new one before adding it here. A key is a namespace,
// or "" for the top level.
var (
	// computing functions reach nothing outside their arguments, but for the clock and chance.
	computing = map[string]string{
		"": "add append assert bool contains csv csvByColumn csvByRow default dict div fail flatten hasPrefix hasSuffix indent isKind " +
			"join jsonArray jsonpath keys kind merge mul pow prepend quote rem replaceAll required reverse seq shellQuote slice sort " +
			"split splitN squote sub ternary title toCSV toJSON toJSONPretty toLower toTOML toUpper toYAML toml trim trimSpace uniq " +
			"urlParse values yaml yamlArray",
		"base64": "Decode DecodeBytes Encode",
		"coll":   "Append Dict Flatten JSONPath Keys Merge Omit Pick Prepend Reverse Slice Sort Uniq Values",
		"conv": "Atoi Bool Default Dict Join ParseFloat ParseInt ParseUint Slice ToBool ToBools ToFloat64 ToFloat64s ToInt ToInt64 " +
			"ToInt64s ToInts ToString ToStrings URL",
		"crypto": "Bcrypt DecryptAES DecryptAESBytes ECDSADerivePublicKey ECDSAGenerateKey EncryptAES PBKDF2 RSADecrypt RSADecryptBytes " +
			"RSADerivePublicKey RSAEncrypt RSAGenerateKey SHA1 SHA1Bytes SHA224 SHA224Bytes SHA256 SHA256Bytes SHA384 SHA384Bytes " +
			"SHA512 SHA512Bytes SHA512_224 SHA512_224Bytes SHA512_256 SHA512_256Bytes WPAPSK",
		"data":     "CSV CSVByColumn CSVByRow JSONArray TOML ToCSV ToJSON ToJSONPretty ToTOML ToYAML YAML YAMLArray",
		"filepath": "Base Clean Dir Ext FromSlash IsAbs Join Match Rel Split ToSlash VolumeName",
		"math":     "Abs Add Ceil Div Floor IsFloat IsInt IsNum Max Min Mul Pow Rem Round Seq Sub",
		"net":      "CIDRHost CIDRNetmask CIDRSubnetSizes CIDRSubnets ParseIP ParseIPPrefix ParseIPRange",
		"path":     "Base Clean Dir Ext IsAbs Join Match Split",
		"random":   "ASCII Alpha AlphaNum Float Item Number String",
		"regexp":   "Find FindAll Match QuoteMeta Replace ReplaceLiteral Split",
		"strings": "Abbrev CamelCase Contains HasPrefix HasSuffix Indent KebabCase Quote Repeat ReplaceAll RuneCount ShellQuote Slug " +
			"SnakeCase Sort Split SplitN Squote Title ToLower ToUpper Trim TrimPrefix TrimSpace TrimSuffix Trunc WordWrap",
		"test": "Assert Fail IsKind Kind Required Ternary",
		"time": "Hour Microsecond Millisecond Minute Nanosecond Now Parse ParseDuration ParseInLocation ParseLocal Second Since " +
			"Unix Until ZoneName ZoneOffset",
		"uuid": "IsValid Nil Parse V1 V4",
	}
	// replaced functions are written again here, on the step's Sources.
	replaced = map[string]string{
		"":     "datasource datasourceExists datasourceReachable defineDatasource ds getenv has include json listDatasources tpl",
		"coll": "Has",
		"conv": "Has",
		"data": "JSON",
		"env":  "ExpandEnv Getenv",
		"file": "Exists IsDir Read ReadDir Stat Walk",
		"tmpl": "Exec Inline Path PathDir",
	}
	// checked functions are computing functions that validate or convert their arguments first, or go through package random.
	checked = map[string]string{
		"":        "add bool div flatten indent mul pow quote rem seq shellQuote squote sub ternary",
		"coll":    "Flatten Omit Pick",
		"conv":    "Atoi Bool ParseFloat ParseInt ParseUint ToBool ToBools ToFloat64 ToFloat64s ToInt ToInt64 ToInt64s ToInts",
		"crypto":  "Bcrypt ECDSAGenerateKey EncryptAES PBKDF2 RSAEncrypt RSAGenerateKey",
		"random":  "ASCII Alpha AlphaNum Float Item Number String",
		"time":    "Hour Microsecond Millisecond Minute Nanosecond Now Second Since Until",
		"uuid":    "V1 V4",
		"math":    "Abs Add Ceil Div Floor Max Min Mul Pow Rem Round Seq Sub",
		"net":     "CIDRHost CIDRSubnetSizes",
		"regexp":  "FindAll Split",
		"strings": "Abbrev Indent Quote ShellQuote Squote WordWrap",
		"test":    "Ternary",
	}
	refused = map[string]string{
		"":     "ec2dynamic ec2meta ec2region ec2tag ec2tags",
		"aws":  "ARN Account EC2Dynamic EC2Meta EC2Region EC2Tag EC2Tags KMSDecrypt KMSEncrypt UserID",
		"file": "Write",
		"gcp":  "Meta",
		"net":  "LookupCNAME LookupIP LookupIPs LookupSRV LookupSRVs LookupTXT",
		"sockaddr": "Attr Exclude GetAllInterfaces GetDefaultInterfaces GetInterfaceIP GetInterfaceIPs GetPrivateIP GetPrivateIPs " +
			"GetPrivateInterfaces GetPublicIP GetPublicIPs GetPublicInterfaces Include Join Limit Math Offset Sort Unique",
	}
	added = map[string]string{"": "index loomShared_ds loomShared_datasource " + startFileFunc, "loom": "Secret"}
	// fromV4 is all that gomplate 4.3.3 adds, but for CUE.
	fromV4 = map[string]string{
		"":        "jq set unset",
		"coll":    "GoSlice Index JQ Set Unset",
		"crypto":  "Ed25519DerivePublicKey Ed25519GenerateKey Ed25519GenerateKeyFromSeed",
		"net":     "ParseAddr ParsePrefix ParseRange",
		"semver":  "CheckConstraint Semver",
		"strings": "SkipLines TrimLeft TrimRight",
	}
)

func namesIn(classes ...map[string]string) (names []string) {
	for _, class := range classes {
		for space, members := range class {
			for member := range strings.FieldsSeq(members) {
				names = append(names, strings.TrimPrefix(space+"."+member, "."))
			}
		}
	}
	return names
}

// callable lists functions and their namespaces' methods. It calls only the
// accessors of classified namespaces: ec2tags too takes no argument.
func callable(functions template.FuncMap) map[string]reflect.Value {
	found := map[string]reflect.Value{}
	for name, function := range functions {
		accessor := reflect.ValueOf(function)
		if isNamespace := computing[name]+replaced[name]+refused[name]+added[name]+fromV4[name] != ""; !isNamespace || accessor.Type().NumIn() > 0 {
			found[name] = accessor
			continue
		}
		space := reflect.ValueOf(accessor.Call(nil)[0].Interface())
		for i := range space.NumMethod() {
			found[name+"."+space.Type().Method(i).Name] = space.Type().Method(i).Func
		}
	}
	return found
}

// stepCatcher hands a test the step that an engine would get.
type stepCatcher struct {
	engine
	step **render.Step
}

func (c stepCatcher) Render(_ context.Context, step *render.Step, _ []render.Object) ([]render.Object, error) {
	*c.step = step
	return nil, nil
}

func ourFunctions(t *testing.T) template.FuncMap {
	t.Helper()
	var step *render.Step
	_, _ = rendertest.App{}.Render(t, stepCatcher{step: &step})
	s, err := newSession(t.Context(), step, nil, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.close)
	return s.functions()
}

func wantSameNames(t *testing.T, found map[string]reflect.Value, classified []string) {
	t.Helper()
	for name := range found {
		if !slices.Contains(classified, name) {
			t.Errorf("%s is not classified", name)
		}
	}
	for _, name := range classified {
		if _, ok := found[name]; !ok {
			t.Errorf("%s is classified, but does not exist", name)
		}
	}
}

func TestEveryFunctionOfGomplateIsClassified(t *testing.T) {
	theirs := gomplate.CreateFuncs(t.Context(), &data.Data{})
	// gomplate adds these two for each template.
	theirs["tmpl"], theirs["tpl"] = func() *tmpl.Template { return &tmpl.Template{} }, (&tmpl.Template{}).Inline
	wantSameNames(t, callable(theirs), namesIn(computing, replaced, refused))
}

// declaredHere tells our code from gomplate's, also behind a promoted method.
func declaredHere(function reflect.Value, name string) bool {
	if function.Type().NumIn() > 0 && strings.Contains(name, ".") {
		file, _ := runtime.FuncForPC(function.Pointer()).FileLine(function.Pointer())
		if receiver := function.Type().In(0); receiver.Kind() == reflect.Struct && file == "<autogenerated>" {
			return false
		}
	}
	return strings.Contains(runtime.FuncForPC(function.Pointer()).Name(), "argocd-loom/plugins/gomplate.")
}

func TestTemplatesGetOnlyGomplatesComputingFunctions(t *testing.T) {
	ours := callable(ourFunctions(t))
	offered := namesIn(computing, replaced, added, fromV4)
	for _, name := range namesIn(refused) {
		if space, _, _ := strings.Cut(name, "."); slices.Contains(refusedFunctions, space) {
			name = space
		}
		offered = append(offered, name)
	}
	wantSameNames(t, ours, offered)
	for name, function := range ours {
		if expected := !slices.Contains(namesIn(computing), name) || slices.Contains(namesIn(checked), name); declaredHere(function, name) != expected {
			t.Errorf("%s: written here is %t, expected %t", name, !expected, expected)
		}
	}
	if t.Failed() {
		return // what follows must never call an original
	}
	for _, name := range namesIn(refused) {
		_, err := renderText(t, `{{ `+name+` "x" }}`)
		space, _, _ := strings.Cut(name, ".")
		if !errors.Is(err, render.ErrRefused) || !strings.Contains(err.Error(), "a.yaml:1: "+space) {
			t.Errorf("%s should be refused by name, but gave: %v", name, err)
		}
	}
}

func TestNamespacesHoldNothingToWalkInto(t *testing.T) {
	var walk func(path string, value reflect.Value)
	walk = func(path string, value reflect.Value) {
		if !value.IsValid() {
			return
		}
		if from := value.Type().PkgPath(); strings.Contains(from, "argocd-loom") && !strings.HasSuffix(from, "plugins/gomplate") {
			t.Fatalf("%s is a %s", path, value.Type())
		}
		switch value.Kind() {
		case reflect.Pointer, reflect.Interface:
			walk(path, value.Elem())
		case reflect.Struct:
			for field, inner := range value.Fields() {
				walk(path+"."+field.Name, inner)
			}
		}
	}
	functions := ourFunctions(t)
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		if space, ok := functions[name].(func() any); ok {
			walk(name, reflect.ValueOf(space()))
		}
	}
}
