CPPFLAGS = -DLENGTH=100

main: main.o list.o
