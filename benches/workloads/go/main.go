// The Go twins of the C workloads, in one program: workloads NAME SIZE...
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"
)

var workloads = map[string]func(sizes []int) int{
	"binary_trees":   func(sizes []int) int { return binaryTrees(sizes[0]) },
	"deep_recursion": func(sizes []int) int { return deepRecursion(sizes[0], sizes[1]) },
	"fibers":         func(sizes []int) int { return fibers(sizes[0], sizes[1]) },
	"fragment":       func(sizes []int) int { return fragment(sizes[0], sizes[1]) },
	"gcbench":        func(sizes []int) int { return gcbench(sizes[0], sizes[1]) },
	"hash_table":     func(sizes []int) int { return hashTable(sizes[0], sizes[1]) },
	"interpreter":    func(sizes []int) int { return interpreter(sizes[0], sizes[1]) },
	"latency":        func(sizes []int) int { return latency(sizes[0], sizes[1]) },
	"lists":          func(sizes []int) int { return lists(sizes[0], sizes[1]) },
	"messages":       func(sizes []int) int { return messages(sizes[0], sizes[1]) },
	"temporaries":    func(sizes []int) int { return temporaries(sizes[0]) },
	"tree_churn":     func(sizes []int) int { return treeChurn(sizes[0], sizes[1]) },
}

// generator gives the numbers of workload.h when it starts at 1.
type generator int

func (state *generator) below(bound int) int {
	*state = (*state*0x5DEECE66D + 11) & 0xFFFFFFFFFFFF
	return int(*state>>17) * bound >> 31
}

func mix(checksum, value int) int { return (checksum*31 + value) & 0xFFFFFFFFFF }

func main() {
	if len(os.Args) < 3 || workloads[os.Args[1]] == nil {
		log.Fatal("usage: workloads NAME SIZE...")
	}
	var sizes []int
	for _, argument := range os.Args[2:] {
		size, err := strconv.Atoi(argument)
		if err != nil {
			log.Fatal(err)
		}
		sizes = append(sizes, size)
	}
	fmt.Println(workloads[os.Args[1]](sizes))
}
