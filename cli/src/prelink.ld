/* Joins the runtime's thousands of sections, which is most of what makes a later link quick. */
SECTIONS {
  /* Linkers merge CIEs whose personality routines are in one section, whatever their offsets. */
  .text.personality.stub 0 : { *(.text.personality.stub) }
  .text.personality.blocking 0 : { *(.text.personality.blocking) }
  .text.personality.refusing 0 : { *(.text.personality.refusing) }
  /* What only messages and profiles need comes first, so that its pages are never touched. */
  .text 0 : {
    *(.text.unlikely .text.unlikely.*)
    *(.text.*demangle* .text.*addr2line* .text.*backtrace* .text.*miniz* .text.*observe* .text.*inspect*)
    *(.text .text.*)
  }
  .rodata 0 : { *(.rodata .rodata.*) }
  .gcc_except_table 0 : { *(.gcc_except_table .gcc_except_table.*) }
  .eh_frame 0 : { KEEP(*(.eh_frame)) }
  .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
  .data 0 : { *(.data .data.*) }
  .bss 0 : { *(.bss .bss.*) }
  .tdata 0 : { *(.tdata .tdata.*) }
  .tbss 0 : { *(.tbss .tbss.*) }
  /DISCARD/ : { *(.llvmbc .llvmcmd .llvm_addrsig .comment) }
}
