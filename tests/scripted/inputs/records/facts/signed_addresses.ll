; Return addresses that are signed with either key.
; ARCH: aarch64
; SHOWS: Num Functions: 2

define void @signs_with_b() "sign-return-address"="all" "sign-return-address-key"="b_key" #0 gc "statepoint-example" {
  call void @collect()
  ret void
}

define void @signed_addresses() "sign-return-address"="all" "sign-return-address-key"="a_key" #0 gc "statepoint-example" {
  %a = call %ref @new_object(i64 10)
  call void @signs_with_b()
  call void @expect(%ref %a, i64 10)
  ret void
}
