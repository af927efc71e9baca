package main

import (
	"fmt"
	"os"
	"sort"
	"time"
)

const subtreeDepth, subtreesInMegabyte, garbageDepth = 5, 500, 7

func buildIndex(count int) *churnNode {
	if count == 1 {
		return buildChurn(subtreeDepth, 0)
	}
	return &churnNode{buildIndex(count / 2), buildIndex(count - count/2), 0}
}

func (index *churnNode) replace(count, which, value int) *churnNode {
	if count == 1 {
		return buildChurn(subtreeDepth, value)
	}
	if half := count / 2; which < half {
		if child := index.left.replace(half, which, value); child != nil {
			index.left = child
		}
	} else if child := index.right.replace(count-half, which-half, value); child != nil {
		index.right = child
	}
	return nil
}

func latency(megabytes, requests int) int {
	random, checksum, subtrees := generator(1), 0, megabytes*subtreesInMegabyte
	times := make([]int, requests)
	root := buildIndex(subtrees)
	fmt.Fprintln(os.Stderr, "bench: warmed")
	start, last := time.Now(), 0
	for request := range times {
		root.replace(subtrees, random.below(subtrees), request)
		checksum = mix(checksum, buildChurn(garbageDepth, request).sum())
		now := int(time.Since(start))
		times[request], last = now-last, now
	}
	sort.Ints(times)
	fmt.Fprintf(os.Stderr, "bench: requests_ns=%d\nbench: slowest_ns=%d\nbench: rare_ns=%d\n", last,
		times[requests-1], times[requests-1-requests/10000])
	return mix(checksum, root.sum())
}
