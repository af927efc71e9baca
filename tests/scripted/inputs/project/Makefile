CFLAGS = -O1 -g -MMD -DLENGTH=10

program: main.o libtotal.a
	$(CC) main.o -L. -ltotal -o $@

libtotal.a: total.o
	$(AR) rcs $@ $^

-include main.d
