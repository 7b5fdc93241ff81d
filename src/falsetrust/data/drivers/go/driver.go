// Package driver answers calls to a solution's functions.
// kinds/harness/driving.py describes the messages.
package driver

import (
	"bufio"
	"bytes"
	"context"
	"encoding"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime/debug"
	"strconv"
	"syscall"
)

type node struct {
	tag   byte
	body  []byte
	parts []node
}

// unfit is a panic of our own: the test's argument does not suit the parameter.
type unfit string

type names map[string]any

var (
	held      []reflect.Value
	errorType = reflect.TypeFor[error]()
)

// Serve never returns.
func Serve(solution, stage map[string]any) {
	held = []reflect.Value{reflect.ValueOf(names(solution)), reflect.ValueOf(names(stage))}
	// Go's own limit, 1 GB, would pass the sample's cap on memory first.
	debug.SetMaxStack(256 << 20)
	incoming, outgoing := bufio.NewReader(line(os.Args[1])), line(os.Args[2])
	os.Args = os.Args[:1]
	for {
		take(incoming, 4)
		body := write(nil, answer(read(incoming)))
		outgoing.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
	}
}

func line(argument string) *os.File {
	number, _ := strconv.Atoi(argument)
	syscall.CloseOnExec(number)
	return os.NewFile(uintptr(number), "line")
}

func take(from io.Reader, size int) []byte {
	data := make([]byte, size)
	if _, err := io.ReadFull(from, data); err != nil {
		os.Exit(1)
	}
	return data
}

func read(from io.Reader) node {
	head := take(from, 5)
	it, size := node{tag: head[0]}, int(binary.BigEndian.Uint32(head[1:]))
	if it.tag != 'l' && it.tag != 'm' {
		it.body = take(from, size)
		return it
	}
	for range size {
		it.parts = append(it.parts, read(from))
	}
	return it
}

func write(data []byte, it node) []byte {
	data = binary.BigEndian.AppendUint32(append(data, it.tag), uint32(len(it.body)+len(it.parts)))
	data = append(data, it.body...)
	for _, part := range it.parts {
		data = write(data, part)
	}
	return data
}

func leaf(tag byte, text string) node { return node{tag: tag, body: []byte(text)} }

func reply(kind string, parts ...node) node {
	return node{tag: 'l', parts: append([]node{leaf('s', kind)}, parts...)}
}

func failure(kind, name string, cause any) node {
	kinds := node{tag: 'l', parts: []node{leaf('s', name), leaf('s', fmt.Sprintf("%T", cause))}}
	return reply(kind, kinds, leaf('s', fmt.Sprint(cause)))
}

func answer(request node) (result node) {
	defer func() {
		if cause := recover(); cause != nil {
			result = failure("panic", "panic", cause)
			if reason, ours := cause.(unfit); ours {
				result = reply("unfit", leaf('s', string(reason)))
			}
		}
	}()
	number, _ := strconv.Atoi(string(request.parts[1].body))
	switch given := request.parts[2]; string(request.parts[0].body) {
	case "get":
		if member := memberOf(held[number], string(given.body)); member.IsValid() {
			return reply("ok", encode(member, map[any]bool{}))
		}
		return reply("missing")
	case "call":
		return call(held[number], given.parts)
	}
	return reply("ok", node{tag: 'n'})
}

func memberOf(owner reflect.Value, name string) reflect.Value {
	if table, is := owner.Interface().(names); is {
		return reflect.ValueOf(table[name])
	}
	if method := owner.MethodByName(name); method.IsValid() {
		return method
	}
	if owner = reflect.Indirect(owner); owner.Kind() == reflect.Struct {
		if field := owner.FieldByName(name); field.IsValid() && field.CanInterface() {
			return field
		}
	}
	return reflect.Value{}
}

func call(function reflect.Value, given []node) node {
	kind := function.Type()
	fixed := kind.NumIn()
	if kind.IsVariadic() {
		fixed--
	}
	if len(given) < fixed || len(given) > fixed && !kind.IsVariadic() {
		panic(unfit(fmt.Sprintf("%v cannot take %d arguments.", kind, len(given))))
	}
	var arguments []reflect.Value
	for place, it := range given {
		if place < fixed {
			arguments = append(arguments, decode(it, kind.In(place)))
		} else {
			arguments = append(arguments, decode(it, kind.In(fixed).Elem()))
		}
	}
	results := function.Call(arguments)
	if last := len(results) - 1; last >= 0 && kind.Out(last) == errorType {
		if !results[last].IsNil() {
			return failure("thrown", "error", results[last].Interface())
		}
		results = results[:last]
	}
	all := node{tag: 'u'}
	for _, result := range results {
		all.parts = append(all.parts, encode(result, map[any]bool{}))
	}
	if len(all.parts) < 2 {
		all = append(all.parts, node{tag: 'n'})[0]
	}
	return reply("ok", all)
}

// What an argument becomes where any type would do, as in encoding/json.
var usual = map[byte]any{
	't': false, 'f': false, 'i': 0.0, 'd': 0.0, 's': "", 'b': []byte{},
	'l': []any{}, 'm': map[string]any{},
}

func decode(it node, kind reflect.Type) reflect.Value {
	value, text := reflect.New(kind).Elem(), string(it.body)
	isText, fits := it.tag == 's' || it.tag == 'b', true
	parser, parses := value.Addr().Interface().(encoding.TextUnmarshaler)
	set := func(from reflect.Value) {
		if fits = from.Type().AssignableTo(kind); fits {
			value.Set(from)
		}
	}
	switch shape := kind.Kind(); {
	case it.tag == 'n':
		if kind == reflect.TypeFor[context.Context]() {
			set(reflect.ValueOf(context.Background()))
		}
	case it.tag == 'h':
		number, _ := strconv.Atoi(text)
		set(held[number])
	case parses && (it.tag == 's' || it.tag == 'i' && shape == reflect.Struct):
		fits = parser.UnmarshalText(it.body) == nil
	case shape == reflect.Pointer:
		value.Set(decode(it, kind.Elem()).Addr())
	case shape == reflect.Interface && kind.NumMethod() == 0:
		set(decode(it, reflect.TypeOf(usual[it.tag])))
	case shape == reflect.Interface && isText:
		set(reflect.ValueOf(bytes.NewReader(it.body)))
	case shape == reflect.Bool && (it.tag == 't' || it.tag == 'f'):
		value.SetBool(it.tag == 't')
	case value.CanInt() && it.tag == 'i':
		number, err := strconv.ParseInt(text, 10, kind.Bits())
		value.SetInt(number)
		fits = err == nil
	case value.CanUint() && it.tag == 'i':
		number, err := strconv.ParseUint(text, 10, kind.Bits())
		value.SetUint(number)
		fits = err == nil
	case value.CanFloat() && (it.tag == 'i' || it.tag == 'd'):
		number, _ := strconv.ParseFloat(text, 64)
		value.SetFloat(number)
	case shape == reflect.String && isText:
		value.SetString(text)
	case shape == reflect.Slice && isText && isBytes(kind):
		value.SetBytes(it.body)
	case shape == reflect.Array && isText && isBytes(kind) && kind.Len() == len(it.body):
		copy(value.Bytes(), it.body)
	case it.tag == 'l' && (shape == reflect.Slice || shape == reflect.Array && kind.Len() == len(it.parts)):
		if shape == reflect.Slice {
			value.Set(reflect.MakeSlice(kind, len(it.parts), len(it.parts)))
		}
		for place, part := range it.parts {
			value.Index(place).Set(decode(part, kind.Elem()))
		}
	case it.tag == 'm' && shape == reflect.Map:
		value.Set(reflect.MakeMap(kind))
		for place := 0; place < len(it.parts); place += 2 {
			key := decode(it.parts[place], kind.Key())
			value.SetMapIndex(key, decode(it.parts[place+1], kind.Elem()))
		}
	case it.tag == 'm' && shape == reflect.Struct:
		for place := 0; fits && place < len(it.parts); place += 2 {
			field := value.FieldByName(string(it.parts[place].body))
			if fits = field.CanSet(); fits {
				field.Set(decode(it.parts[place+1], field.Type()))
			}
		}
	default:
		fits = false
	}
	if !fits {
		panic(unfit(fmt.Sprintf("An argument does not fit the type %v.", kind)))
	}
	return value
}

func isBytes(kind reflect.Type) bool { return kind.Elem().Kind() == reflect.Uint8 }

// `within` holds what this value is part of. One that contains itself is a handle there.
func encode(value reflect.Value, within map[any]bool) node {
	shape := value.Kind()
	if (shape == reflect.Pointer || shape == reflect.Interface || shape == reflect.Func) && value.IsNil() {
		return node{tag: 'n'}
	}
	if shape == reflect.Pointer || shape == reflect.Map || shape == reflect.Slice {
		place := [2]any{value.Pointer(), value.Type()}
		if within[place] {
			return hold(value)
		}
		within[place] = true
		defer delete(within, place)
	}
	isNamed := shape == reflect.Struct || shape == reflect.Pointer || shape == reflect.Slice
	if writer, writes := value.Interface().(encoding.TextMarshaler); writes && isNamed {
		if text, err := writer.MarshalText(); err == nil {
			return node{tag: 's', body: text}
		}
	}
	it := node{tag: 'm'}
	switch {
	case shape == reflect.Interface, shape == reflect.Pointer && value.NumMethod() == 0:
		if inner := encode(value.Elem(), within); inner.tag != 'h' || shape == reflect.Interface {
			return inner
		}
		return hold(value)
	case shape == reflect.Bool && value.Bool():
		return node{tag: 't'}
	case shape == reflect.Bool:
		return node{tag: 'f'}
	case value.CanInt():
		return leaf('i', strconv.FormatInt(value.Int(), 10))
	case value.CanUint():
		return leaf('i', strconv.FormatUint(value.Uint(), 10))
	case value.CanFloat():
		return leaf('d', strconv.FormatFloat(value.Float(), 'g', -1, 64))
	case shape == reflect.String:
		return leaf('s', value.String())
	case shape == reflect.Slice && isBytes(value.Type()):
		return node{tag: 'b', body: value.Bytes()}
	case shape == reflect.Array && isBytes(value.Type()):
		addressed := reflect.New(value.Type()).Elem()
		addressed.Set(value)
		return node{tag: 'b', body: addressed.Bytes()}
	case shape == reflect.Slice || shape == reflect.Array:
		it.tag = 'l'
		for place := range value.Len() {
			it.parts = append(it.parts, encode(value.Index(place), within))
		}
	case shape == reflect.Map:
		for pair := value.MapRange(); pair.Next(); {
			it.parts = append(it.parts, encode(pair.Key(), within), encode(pair.Value(), within))
		}
	case shape == reflect.Struct:
		for place := range value.NumField() {
			if field := value.Type().Field(place); field.IsExported() {
				it.parts = append(it.parts, leaf('s', field.Name), encode(value.Field(place), within))
			}
		}
		if it.parts == nil && value.NumField() > 0 {
			return hold(value)
		}
	default:
		return hold(value)
	}
	return it
}

func hold(value reflect.Value) node {
	held = append(held, value)
	return leaf('h', strconv.Itoa(len(held)-1))
}
