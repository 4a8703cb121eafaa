package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// exactFunctions are those of package math that give the same bits everywhere.
var exactFunctions = strings.Fields("Float32bits Float32frombits Float64bits Float64frombits Sqrt Abs Floor Ceil")

// expression returns C++ that binds as tightly as a name, so Go's precedence carries over.
func (t *translator) expression(e ast.Expr) string {
	if known := t.Types[e]; known.Value != nil {
		return t.literal(e.Pos(), known.Value, known.Type)
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return t.expression(e.X)
	case *ast.Ident:
		return t.variable(e)
	case *ast.SelectorExpr:
		if t.Selections[e] == nil {
			return t.variable(e.Sel)
		}
		if t.Selections[e].Kind() == types.FieldVal {
			return t.member(e)
		}
	case *ast.IndexExpr:
		return t.indexed(e.X) + "[" + t.expression(e.Index) + "]"
	case *ast.SliceExpr:
		if e.High != nil {
			return t.refuse(e.Pos(), "a slice with an upper bound")
		}
		start := t.indexed(e.X)
		if !is[*types.Slice](t.TypeOf(e.X)) {
			start += ".values"
		}
		if e.Low == nil {
			return start
		}
		return "(" + start + " + " + t.expression(e.Low) + ")"
	case *ast.StarExpr:
		return "(*" + t.expression(e.X) + ")"
	case *ast.UnaryExpr:
		return t.unary(e)
	case *ast.BinaryExpr:
		if typ := t.TypeOf(e.X); is[*types.Struct](typ) || is[*types.Array](typ) {
			return t.refuse(e.Pos(), "a comparison of structs or arrays")
		}
		t.checkUnfused(e.Op, e.X)
		t.checkUnfused(e.Op, e.Y)
		return t.operation(e.Pos(), t.TypeOf(e), t.expression(e.X), e.Op, t.expression(e.Y))
	case *ast.CallExpr:
		return t.call(e)
	case *ast.CompositeLit:
		return t.composite(e)
	}
	return t.refuse(e.Pos(), "this kind of expression")
}

func (t *translator) variable(ident *ast.Ident) string {
	switch object := t.Uses[ident].(type) {
	case *types.Nil:
		return "nullptr"
	case *types.Var:
		if name, ok := t.locals[object]; ok {
			return name
		}
		return qualified(object)
	}
	return t.refuse(ident.Pos(), "a function as a value")
}

func (t *translator) member(e *ast.SelectorExpr) string {
	if is[*types.Pointer](t.TypeOf(e.X)) {
		return t.expression(e.X) + "->" + plainName(e.Sel.Name)
	}
	return t.expression(e.X) + "." + plainName(e.Sel.Name)
}

// indexed follows a pointer to an array.
func (t *translator) indexed(e ast.Expr) string {
	if is[*types.Pointer](t.TypeOf(e)) {
		return "(*" + t.expression(e) + ")"
	}
	return t.expression(e)
}

func (t *translator) unary(e *ast.UnaryExpr) string {
	operand, typ := t.expression(e.X), t.TypeOf(e)
	_, isLiteral := ast.Unparen(e.X).(*ast.CompositeLit)
	switch {
	case e.Op == token.ADD:
		return operand
	case e.Op == token.XOR:
		return t.typeName(e.Pos(), typ) + "(~" + operand + ")"
	case e.Op == token.SUB && has(typ, types.IsInteger):
		return t.operation(e.Pos(), typ, t.typeName(e.Pos(), typ)+"(0)", token.SUB, operand)
	case e.Op == token.SUB || e.Op == token.NOT || e.Op == token.AND && !isLiteral:
		return "(" + e.Op.String() + operand + ")"
	}
	return t.refuse(e.Pos(), "this use of "+e.Op.String())
}

// wrapping names the helpers for the integer operations that C++ leaves undefined on overflow.
var wrapping = map[token.Token]string{token.ADD: "add", token.SUB: "sub", token.MUL: "mul", token.SHL: "shl", token.SHR: "shr"}

func (t *translator) operation(at token.Pos, result types.Type, x string, op token.Token, y string) string {
	if helper, ok := wrapping[op]; ok && has(result, types.IsInteger) {
		return "gocuda::" + helper + "(" + x + ", " + y + ")"
	}
	if op == token.AND_NOT {
		op, y = token.AND, "~"+y
	}
	text := "(" + x + " " + op.String() + " " + y + ")"
	if has(result, types.IsInteger) && sizes.Sizeof(types.Default(result)) < 4 {
		return t.typeName(at, result) + text // C++ has widened it to int.
	}
	return text
}

// checkUnfused reports an operand of a sum that is a bare float product.
func (t *translator) checkUnfused(op token.Token, operand ast.Expr) {
	if op != token.ADD && op != token.SUB || t.Types[operand].Value != nil || !has(t.TypeOf(operand), types.IsFloat) {
		return
	}
	switch e := ast.Unparen(operand).(type) {
	case *ast.UnaryExpr:
		t.checkUnfused(op, e.X)
	case *ast.BinaryExpr:
		if e.Op == token.MUL {
			t.fail(e.Pos(), "this product feeds a sum, and may be fused with it: wrap it in %s(...)", t.TypeOf(e).Underlying())
		}
	}
}

func (t *translator) call(e *ast.CallExpr) string {
	var arguments []string
	callee := ast.Unparen(e.Fun)
	if t.Types[callee].IsBuiltin() {
		return t.builtin(e)
	}
	for _, argument := range e.Args {
		arguments = append(arguments, t.expression(argument))
	}
	if t.Types[callee].IsType() {
		if !is[*types.Basic](t.TypeOf(e)) {
			return t.refuse(e.Pos(), "a conversion to "+t.TypeOf(e).String())
		}
		return "static_cast<" + t.typeName(e.Pos(), t.TypeOf(e)) + ">(" + arguments[0] + ")"
	}
	ident, _ := callee.(*ast.Ident)
	selector, _ := callee.(*ast.SelectorExpr)
	if selector != nil {
		ident = selector.Sel
	}
	f, ok := t.Uses[ident].(*types.Func)
	if !ok || f.Pkg() == nil || t.Selections[selector] != nil && t.Selections[selector].Kind() != types.MethodVal {
		return t.refuse(e.Pos(), "this kind of call")
	}
	name := f.Pkg().Name() + "::" + functionName(f)
	switch receiver := f.Signature().Recv(); {
	case f.Pkg().Path() == "math":
		if !slices.Contains(exactFunctions, f.Name()) {
			return t.refuse(e.Pos(), "math."+f.Name())
		}
		name = "gocuda::" + f.Name()
	case isMember(f):
		name = t.member(selector)
	case receiver != nil:
		self := t.indexed(selector.X)
		if is[*types.Pointer](receiver.Type()) {
			self = "&" + self
		}
		arguments = slices.Insert(arguments, 0, self)
	}
	return name + "(" + strings.Join(arguments, ", ") + ")"
}

func (t *translator) builtin(e *ast.CallExpr) string {
	name := types.ExprString(ast.Unparen(e.Fun))
	helper, ok := map[string]string{"min": "gocuda::least", "max": "gocuda::most"}[name]
	if !ok {
		return t.refuse(e.Pos(), "this use of "+name)
	}
	text := t.expression(e.Args[0])
	for _, argument := range e.Args[1:] {
		text = helper + "(" + text + ", " + t.expression(argument) + ")"
	}
	return text
}

func (t *translator) composite(e *ast.CompositeLit) string {
	typ := t.TypeOf(e)
	var values []string
	switch underlying := typ.Underlying().(type) {
	case *types.Array:
		for _, element := range e.Elts {
			values = append(values, t.expression(element))
		}
		return "(" + t.typeName(e.Pos(), typ) + "{{" + strings.Join(values, ", ") + "}})"
	case *types.Struct:
		given := map[types.Object]string{}
		for _, element := range e.Elts {
			pair, ok := element.(*ast.KeyValueExpr)
			if !ok {
				return t.refuse(element.Pos(), "a field with no key")
			}
			given[t.Uses[pair.Key.(*ast.Ident)]] = t.expression(pair.Value)
		}
		for field := range underlying.Fields() {
			value, ok := given[field]
			if !ok {
				value = "{}"
			}
			if is[*types.Slice](field.Type()) {
				value += ", 0, 0"
			}
			values = append(values, value)
		}
		return "(" + t.typeName(e.Pos(), typ) + "{" + strings.Join(values, ", ") + "})"
	}
	return t.refuse(e.Pos(), "a literal of type "+typ.String())
}
