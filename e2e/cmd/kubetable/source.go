package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// source reads the Go packages of one release.
type source struct {
	folders  map[string]string // by module
	packages map[string]*goPackage
}

type goPackage struct {
	path      string
	group     string
	types     map[string]*declaration
	constants map[string][]string // by type
	// results holds what methods return, by "Type.Method".
	results map[string][]ast.Expr
}

// declaration is a named type.
type declaration struct {
	pkg     *goPackage
	name    string
	expr    ast.Expr
	markers markers
	imports map[string]string
}

// markers are the comment lines that start with "+", without it.
type markers []string

func markersOf(groups ...*ast.CommentGroup) (found markers) {
	for _, group := range groups {
		for line := range strings.Lines(group.Text()) {
			if marker, isMarker := strings.CutPrefix(strings.TrimSpace(line), "+"); isMarker {
				found = append(found, marker)
			}
		}
	}
	return found
}

// value returns the rest of the first marker with a prefix.
func (m markers) value(prefix string) (string, bool) {
	for _, marker := range m {
		if rest, found := strings.CutPrefix(marker, prefix); found {
			return rest, true
		}
	}
	return "", false
}

func (m markers) has(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		_, found := m.value(prefix)
		return found
	})
}

func newSource(folders map[string]string) *source {
	return &source{folders: folders, packages: map[string]*goPackage{}}
}

// glob loads a module's packages whose folders match a pattern.
func (s *source) glob(module, pattern string) ([]*goPackage, error) {
	registers, err := filepath.Glob(filepath.Join(s.folders[module], pattern, "register.go"))
	if err != nil {
		return nil, err
	}
	var packages []*goPackage
	for _, register := range registers {
		pkg, err := s.load(module + filepath.ToSlash(strings.TrimPrefix(filepath.Dir(register), s.folders[module])))
		if err != nil {
			return nil, err
		}
		packages = append(packages, pkg)
	}
	return packages, nil
}

func (s *source) load(importPath string) (*goPackage, error) {
	if pkg := s.packages[importPath]; pkg != nil {
		return pkg, nil
	}
	var files []string
	for module, folder := range s.folders {
		if rest, inside := strings.CutPrefix(importPath, module+"/"); inside {
			files, _ = filepath.Glob(filepath.Join(folder, rest, "*.go"))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no module has the package %s", importPath)
	}
	pkg := &goPackage{path: importPath, types: map[string]*declaration{}, constants: map[string][]string{}, results: map[string][]ast.Expr{}}
	for _, name := range files {
		base := filepath.Base(name)
		if strings.HasSuffix(base, "_test.go") || strings.Contains(base, "generated") && !strings.Contains(base, "lifecycle") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		pkg.addFile(file)
	}
	s.packages[importPath] = pkg
	return pkg, nil
}

func (p *goPackage) addFile(file *ast.File) {
	if group, found := markersOf(file.Comments...).value("groupName="); found {
		p.group = group
	}
	imports := map[string]string{}
	for _, spec := range file.Imports {
		importPath := stringOf(spec.Path)
		if spec.Name != nil {
			imports[spec.Name.Name] = importPath
		} else {
			imports[path.Base(importPath)] = importPath
		}
	}
	previous := file.Name.End()
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			p.addMethod(decl)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					// A blank line may part a type from its markers.
					above := markersOf(commentsBetween(file, previous, spec.Pos())...)
					p.types[spec.Name.Name] = &declaration{p, spec.Name.Name, spec.Type, above, imports}
				case *ast.ValueSpec:
					p.addConstant(spec)
				}
				previous = spec.End()
			}
		}
		previous = decl.End()
	}
}

func commentsBetween(file *ast.File, from, to token.Pos) (groups []*ast.CommentGroup) {
	for _, group := range file.Comments {
		if from <= group.Pos() && group.End() <= to {
			groups = append(groups, group)
		}
	}
	return groups
}

func (p *goPackage) addMethod(method *ast.FuncDecl) {
	if method.Recv == nil || method.Body == nil || len(method.Body.List) == 0 {
		return
	}
	receiver := method.Recv.List[0].Type
	if pointer, isPointer := receiver.(*ast.StarExpr); isPointer {
		receiver = pointer.X
	}
	key := fmt.Sprint(receiver) + "." + method.Name.Name
	p.results[key] = nil
	if statement, returns := method.Body.List[0].(*ast.ReturnStmt); returns {
		p.results[key] = statement.Results
	}
}

// addConstant reads `A T = "a"` and `A = T("a")`.
func (p *goPackage) addConstant(spec *ast.ValueSpec) {
	if len(spec.Values) != 1 {
		return
	}
	goType, value := spec.Type, spec.Values[0]
	if call, isCall := value.(*ast.CallExpr); isCall && len(call.Args) == 1 {
		goType, value = call.Fun, call.Args[0]
	}
	if name, isName := goType.(*ast.Ident); isName && stringOf(value) != "" {
		p.constants[name.Name] = append(p.constants[name.Name], stringOf(value))
	}
}

// minor returns the release that a lifecycle method names, or 0.
func (d *declaration) minor(method string) int {
	results := d.pkg.results[d.name+"."+method]
	if len(results) != 2 {
		return 0
	}
	minor, _ := strconv.Atoi(results[1].(*ast.BasicLit).Value)
	return minor
}

// stringOf returns "" for anything but a string literal.
func stringOf(expr ast.Expr) string {
	literal, isLiteral := expr.(*ast.BasicLit)
	if !isLiteral || literal == nil || literal.Kind != token.STRING {
		return ""
	}
	text, _ := strconv.Unquote(literal.Value)
	return text
}
