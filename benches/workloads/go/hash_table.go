package main

import "bytes"

const keyLength = 8

type entry struct {
	key, value []byte
	next       *entry
	hash       int
}

type table struct {
	buckets []*entry
	entries int
}

func spell(number int) []byte {
	key := make([]byte, keyLength)
	for i := range key {
		key[i] = byte('a' + number>>(4*i)&15)
	}
	return key
}

func hashOf(key []byte) int {
	var hash uint32
	for _, letter := range key {
		hash = (hash ^ uint32(letter)) * 16777619
	}
	return int(hash ^ hash>>15)
}

func (e *entry) holds(hash int, key []byte) bool { return e.hash == hash && bytes.Equal(e.key, key) }

func (t *table) grow() {
	larger := make([]*entry, 2*len(t.buckets))
	for _, e := range t.buckets {
		for e != nil {
			index, next := e.hash&(len(larger)-1), e.next
			e.next, larger[index] = larger[index], e
			e = next
		}
	}
	t.buckets = larger
}

func (t *table) put(key, value []byte) {
	hash := hashOf(key)
	index := hash & (len(t.buckets) - 1)
	for e := t.buckets[index]; e != nil; e = e.next {
		if e.holds(hash, key) {
			e.value = value
			return
		}
	}
	t.buckets[index] = &entry{key, value, t.buckets[index], hash}
	if t.entries++; t.entries > len(t.buckets) {
		t.grow()
	}
}

func (t *table) take(key []byte) []byte {
	hash := hashOf(key)
	for link := &t.buckets[hash&(len(t.buckets)-1)]; *link != nil; link = &(*link).next {
		if e := *link; e.holds(hash, key) {
			*link = e.next
			t.entries--
			return e.value
		}
	}
	return nil
}

func hashTable(keys, steps int) int {
	checksum, random := 0, generator(1)
	t := table{buckets: make([]*entry, 16)}
	for step := 0; step < steps; step++ {
		key := spell(random.below(keys))
		if step&3 != 0 {
			t.put(key, stampedText(8+random.below(56), step))
		} else {
			checksum = mix(checksum, textStamp(t.take(key)))
		}
	}
	return mix(checksum, t.entries)
}
