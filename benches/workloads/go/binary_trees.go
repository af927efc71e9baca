package main

type tree struct{ left, right *tree }

func buildTree(depth int) *tree {
	if depth == 0 {
		return &tree{}
	}
	return &tree{buildTree(depth - 1), buildTree(depth - 1)}
}

func (t *tree) count() int {
	if t.left == nil {
		return 1
	}
	return 1 + t.left.count() + t.right.count()
}

func binaryTrees(maxDepth int) int {
	checksum := buildTree(maxDepth + 1).count()
	longLived := buildTree(maxDepth)
	for depth := 4; depth <= maxDepth; depth += 2 {
		for trees := 16 << (maxDepth - depth); trees > 0; trees-- {
			checksum = mix(checksum, buildTree(depth).count())
		}
	}
	return mix(checksum, longLived.count())
}
