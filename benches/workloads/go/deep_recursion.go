package main

func descend(depth int) *list {
	if depth == 0 {
		return nil
	}
	held := buildTree(0)
	scratch := buildTree(depth & 3).count()
	rest := descend(depth - 1)
	return &list{scratch + held.count(), rest}
}

func deepRecursion(depth, rounds int) int {
	checksum := 0
	for round := 0; round < rounds; round++ {
		checksum = descend(depth).checksum(checksum)
	}
	return checksum
}
