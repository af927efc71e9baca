package main

import "strings"

// interpreter.c explains the notation.
const source = "=fn?<n2n+@f-n1@f-n2" + "=rn?n:n@r-n10" + "=mg^l?l:@g[l@@mg]l0" + "=sl?l+[l@s]l0" + "^n@s@@m^x+n@f&x7@rn"

type expression struct {
	token                byte
	number               int
	first, second, third *expression
}

// A value is an int, a *pair or a *closure.
type value any

type pair struct{ head, tail value }

type closure struct {
	body  *expression
	scope *scope
}

type scope struct {
	value value
	outer *scope
}

type parser struct{ rest string }

func (p *parser) next() (token string) {
	token, p.rest = p.rest[:1], p.rest[1:]
	return token
}

func (p *parser) parse(names string) *expression {
	token := p.next()[0]
	node := &expression{token: token}
	switch {
	case '0' <= token && token <= '9':
		node.token, node.number = '0', int(token-'0')
	case 'a' <= token && token <= 'z':
		node.token, node.number = 'a', strings.IndexByte(names, token)
	case token == '^':
		node.first = p.parse(p.next() + names)
	case token == '=':
		names = p.next() + names
		node.first, node.second = p.parse(p.next()+names), p.parse(names)
	case token == '[' || token == ']':
		node.first = p.parse(names)
	case token == '?':
		node.first, node.second, node.third = p.parse(names), p.parse(names), p.parse(names)
	default:
		node.first, node.second = p.parse(names), p.parse(names)
	}
	return node
}

func apply(function, argument value) value {
	c := function.(*closure)
	return c.body.evaluate(&scope{argument, c.scope})
}

func (node *expression) evaluate(variables *scope) value {
	switch node.token {
	case '0':
		return node.number
	case 'a':
		for hops := node.number; hops > 0; hops-- {
			variables = variables.outer
		}
		return variables.value
	case '^':
		return &closure{node.first, variables}
	case '=':
		variables = &scope{nil, variables}
		variables.value = &closure{node.first, variables}
		return node.second.evaluate(variables)
	}
	first := node.first.evaluate(variables)
	switch node.token {
	case '?':
		if number, ok := first.(int); ok && number == 0 {
			return node.third.evaluate(variables)
		}
		return node.second.evaluate(variables)
	case '[':
		return first.(*pair).head
	case ']':
		return first.(*pair).tail
	}
	second := node.second.evaluate(variables)
	switch node.token {
	case '@':
		return apply(first, second)
	case ':':
		return &pair{first, second}
	case '+':
		return first.(int) + second.(int)
	case '-':
		return first.(int) - second.(int)
	case '<':
		if first.(int) < second.(int) {
			return 1
		}
		return 0
	default:
		return first.(int) & second.(int)
	}
}

func interpreter(length, rounds int) int {
	checksum := 0
	program := (&parser{source}).parse("").evaluate(nil)
	for round := 0; round < rounds; round++ {
		checksum = mix(checksum, apply(program, length+round&7).(int))
	}
	return checksum
}
