// The declarations that `api.rs` turns into its table. `slice; N` is a pointer and a length of type N.
// LLVM checks nothing, so what follows `where` is asserted before each call.
functions! {
    safe {
        // Process and context
        fn LLVMInstallFatalErrorHandler(handler: extern "C" fn(Text));
        fn LLVMContextCreate() -> Context;
        fn LLVMContextSetDiagnosticHandler(context: Context, handler: extern "C" fn(Diagnostic, usize), data: usize);
        fn LLVMGetDiagInfoDescription(info: Diagnostic) -> Message;
        fn LLVMGetDiagInfoSeverity(info: Diagnostic) -> u32;
        fn LLVMGetVersion(major: &mut u32, minor: &mut u32, patch: &mut u32);
        fn LLVMCreateMemoryBufferWithMemoryRangeCopy(start: &[u8]; usize, name: &CStr) -> Buffer;
        fn LLVMGetBufferStart(buffer: Buffer) -> *const u8;
        fn LLVMGetBufferSize(buffer: Buffer) -> usize;

        // Modules
        fn LLVMCloneModule(module: ModuleHandle) -> ModuleHandle;
        fn LLVMGetModuleFlag(module: ModuleHandle, key: &str; usize) -> Option<Metadata>;
        fn LLVMAppendModuleInlineAsm(module: ModuleHandle, text: &str; usize);
        fn LLVMGetNamedMetadataNumOperands(module: ModuleHandle, name: &CStr) -> u32;
        fn LLVMVerifyModule(module: ModuleHandle, action: u32, error: &mut Message) -> i32;
        fn LLVMPrintModuleToString(module: ModuleHandle) -> Message;
        fn LLVMWriteBitcodeToMemoryBuffer(module: ModuleHandle) -> Buffer;
        fn LLVMGetTarget(module: ModuleHandle) -> Text;
        fn LLVMSetTarget(module: ModuleHandle, triple: &CStr);
        fn LLVMGetDataLayoutStr(module: ModuleHandle) -> Text;
        fn LLVMSetDataLayout(module: ModuleHandle, layout: &CStr);
        fn LLVMGetModuleDataLayout(module: ModuleHandle) -> Layout;
        fn LLVMGetFirstFunction(module: ModuleHandle) -> Option<Value>;
        fn LLVMGetNextFunction(value: Value) -> Option<Value> where is_function(value);
        fn LLVMGetFirstGlobal(module: ModuleHandle) -> Option<Value>;
        fn LLVMGetNextGlobal(value: Value) -> Option<Value> where is_variable(value);
        fn LLVMGetNamedFunction(module: ModuleHandle, name: &CStr) -> Option<Value>;
        fn LLVMGetNamedGlobal(module: ModuleHandle, name: &CStr) -> Option<Value>;
        fn LLVMAddFunction(module: ModuleHandle, name: &CStr, ty: Type) -> Value where is_signature(ty);
        fn LLVMAddGlobal(module: ModuleHandle, ty: Type, name: &CStr) -> Value;
        fn LLVMLookupIntrinsicID(name: &str; usize) -> u32;
        fn LLVMGetIntrinsicDeclaration(module: ModuleHandle, id: u32, types: &[Type]; usize) -> Value where id != 0;

        // Target machines
        fn LLVMGetTargetFromTriple(triple: &CStr, target: &mut Option<TargetHandle>, error: &mut Message) -> i32;
        fn LLVMCreateTargetMachine(target: TargetHandle, triple: &CStr, cpu: &CStr, features: &CStr, level: u32, relocation: u32, code_model: u32) -> MachineHandle;
        fn LLVMSetTargetMachineGlobalISel(machine: MachineHandle, enable: i32);
        fn LLVMCreateTargetDataLayout(machine: MachineHandle) -> Layout;
        fn LLVMCopyStringRepOfTargetData(layout: Layout) -> Message;
        fn LLVMGetHostCPUName() -> Message;
        fn LLVMGetHostCPUFeatures() -> Message;
        fn LLVMTargetMachineEmitToMemoryBuffer(machine: MachineHandle, module: ModuleHandle, kind: u32, error: &mut Message, buffer: &mut Option<Buffer>) -> i32;
        fn LLVMCreatePassBuilderOptions() -> PassOptions;
        fn LLVMPassBuilderOptionsSetLoopVectorization(options: PassOptions, enable: i32);
        fn LLVMPassBuilderOptionsSetSLPVectorization(options: PassOptions, enable: i32);
        fn LLVMRunPasses(module: ModuleHandle, passes: &CStr, machine: MachineHandle, options: PassOptions) -> Option<Failure>;

        // Types
        fn LLVMGetTypeKind(ty: Type) -> u32;
        fn LLVMIntTypeInContext(context: Context, bits: u32) -> Type;
        fn LLVMVoidTypeInContext(context: Context) -> Type;
        fn LLVMTokenTypeInContext(context: Context) -> Type;
        fn LLVMPointerTypeInContext(context: Context, space: u32) -> Type;
        fn LLVMStructTypeInContext(context: Context, fields: &[Type]; u32, packed: i32) -> Type;
        fn LLVMArrayType2(element: Type, count: u64) -> Type;
        fn LLVMVectorType(element: Type, count: u32) -> Type;
        fn LLVMScalableVectorType(element: Type, count: u32) -> Type;
        fn LLVMFunctionType(result: Type, parameters: &[Type]; u32, variadic: i32) -> Type;
        fn LLVMGetIntTypeWidth(ty: Type) -> u32 where ty.kind() == TypeKind::Integer;
        fn LLVMGetPointerAddressSpace(ty: Type) -> u32 where ty.kind() == TypeKind::Pointer;
        fn LLVMGetElementType(ty: Type) -> Type where ty.is_vector() || ty.kind() == TypeKind::Array;
        fn LLVMGetArrayLength2(ty: Type) -> u64 where ty.kind() == TypeKind::Array;
        fn LLVMGetVectorSize(ty: Type) -> u32 where ty.is_vector();
        fn LLVMCountStructElementTypes(ty: Type) -> u32 where ty.kind() == TypeKind::Struct;
        fn LLVMIsLiteralStruct(ty: Type) -> i32 where ty.kind() == TypeKind::Struct;
        fn LLVMGetStructName(ty: Type) -> Text where ty.kind() == TypeKind::Struct;
        fn LLVMGetReturnType(ty: Type) -> Type where is_signature(ty);
        fn LLVMCountParamTypes(ty: Type) -> u32 where is_signature(ty);
        fn LLVMIsFunctionVarArg(ty: Type) -> i32 where is_signature(ty);
        fn LLVMTypeIsSized(ty: Type) -> i32;
        fn LLVMPrintTypeToString(ty: Type) -> Message;
        fn LLVMABISizeOfType(layout: Layout, ty: Type) -> u64 where ty.is_sized();
        fn LLVMStoreSizeOfType(layout: Layout, ty: Type) -> u64 where ty.is_sized();
        fn LLVMElementAtOffset(layout: Layout, ty: Type, offset: u64) -> u32 where ty.kind() == TypeKind::Struct && offset < LLVMABISizeOfType(layout, ty);
        fn LLVMStructGetTypeAtIndex(ty: Type, field: u32) -> Type where field < LLVMCountStructElementTypes(ty);
        fn LLVMOffsetOfElement(layout: Layout, ty: Type, field: u32) -> u64 where field < LLVMCountStructElementTypes(ty);

        // Values
        fn LLVMTypeOf(value: Value) -> Type;
        fn LLVMGetValueKind(value: Value) -> u32;
        fn LLVMIsAInstruction(value: Value) -> Option<Value>;
        fn LLVMIsATerminatorInst(value: Value) -> Option<Value>;
        fn LLVMIsAArgument(value: Value) -> Option<Value>;
        fn LLVMIsAFunction(value: Value) -> Option<Value>;
        fn LLVMIsAGlobalVariable(value: Value) -> Option<Value>;
        fn LLVMIsAGlobalObject(value: Value) -> Option<Value>;
        fn LLVMIsAInlineAsm(value: Value) -> Option<Value>;
        fn LLVMIsAUser(value: Value) -> Option<Value>;
        fn LLVMGetValueName2(value: Value, length: &mut Length<usize>) -> Counted;
        fn LLVMSetValueName2(value: Value, name: &str; usize);
        fn LLVMPrintValueToString(value: Value) -> Message;
        fn LLVMReplaceAllUsesWith(value: Value, new: Value) where value != new && value.ty() == new.ty();
        fn LLVMGetFirstUse(value: Value) -> Option<Use>;
        fn LLVMGetNextUse(edge: Use) -> Option<Use>;
        fn LLVMGetUser(edge: Use) -> Value;
        fn LLVMGetNumOperands(value: Value) -> i32 where has_operands(value);
        fn LLVMGetOperand(value: Value, index: u32) -> Option<Value> where index < LLVMGetNumOperands(value) as u32;
        fn LLVMSetOperand(value: Value, index: u32, operand: Value) where is_instruction(value) && index < LLVMGetNumOperands(value) as u32;
        fn LLVMGetAlignment(value: Value) -> u32 where is_global(value) || is(value, &[Alloca, Load, Store, AtomicRmw, CmpXchg]);
        fn LLVMSetAlignment(value: Value, bytes: u32) where bytes.is_power_of_two() && (is_global(value) || is(value, &[Alloca, Load, Store]));

        // Constants
        fn LLVMIsConstant(value: Value) -> i32;
        fn LLVMIsUndef(value: Value) -> i32;
        fn LLVMConstVector(lanes: &[Value]; u32) -> Value where are_constants(lanes) && !lanes.is_empty();
        fn LLVMIsNull(value: Value) -> i32;
        fn LLVMConstInt(ty: Type, bits: u64, signed: i32) -> Value where ty.scalar().kind() == TypeKind::Integer;
        fn LLVMConstNull(ty: Type) -> Value;
        fn LLVMGetPoison(ty: Type) -> Value;
        fn LLVMConstIntGetSExtValue(value: Value) -> i64 where value.kind() == ValueKind::ConstantInteger;
        fn LLVMConstStructInContext(context: Context, fields: &[Value]; u32, packed: i32) -> Value where are_constants(fields);
        fn LLVMConstArray2(element: Type, items: &[Value]; u64) -> Value where are_constants(items);
        fn LLVMConstGEP2(ty: Type, pointer: Value, indices: &[Value]; u32) -> Value where pointer.is_constant() && are_constants(indices);
        fn LLVMConstPointerCast(value: Value, ty: Type) -> Value where value.is_constant();
        fn LLVMGetAggregateElement(value: Value, index: u32) -> Option<Value> where value.is_constant();
        fn LLVMGetConstOpcode(value: Value) -> u32 where value.kind() == ValueKind::ConstantExpression;

        // Functions and global variables
        fn LLVMGetGlobalParent(value: Value) -> ModuleHandle where is_global(value);
        fn LLVMIsDeclaration(value: Value) -> i32 where is_global(value);
        fn LLVMGetLinkage(value: Value) -> u32 where is_global(value);
        fn LLVMSetLinkage(value: Value, linkage: u32) where is_global(value);
        fn LLVMSetVisibility(value: Value, visibility: u32) where is_global(value);
        fn LLVMGetSection(value: Value) -> Text where is_global(value);
        fn LLVMSetSection(value: Value, name: &CStr) where is_global(value);
        fn LLVMGetComdat(value: Value) -> Option<Comdat> where is_global(value);
        fn LLVMSetComdat(value: Value, comdat: Option<Comdat>) where is_global(value);
        fn LLVMGlobalGetValueType(value: Value) -> Type where is_global(value);
        fn LLVMGetInitializer(value: Value) -> Option<Value> where is_variable(value);
        fn LLVMSetInitializer(value: Value, initializer: Value) where is_variable(value) && initializer.is_constant();
        fn LLVMIsGlobalConstant(value: Value) -> i32 where is_variable(value);
        fn LLVMIsThreadLocal(value: Value) -> i32 where is_variable(value);
        fn LLVMGetThreadLocalMode(value: Value) -> u32 where is_variable(value);
        fn LLVMSetThreadLocalMode(value: Value, mode: u32) where is_variable(value);
        fn LLVMDeleteGlobal(value: Value) where is_variable(value) && !value.is_used();
        fn LLVMGetIntrinsicID(value: Value) -> u32;
        fn LLVMCountParams(value: Value) -> u32 where is_function(value);
        fn LLVMGetParamParent(value: Value) -> Value where LLVMIsAArgument(value).is_some();
        fn LLVMGetGC(value: Value) -> Text where is_function(value);
        fn LLVMSetGC(value: Value, name: Option<&CStr>) where is_function(value);
        fn LLVMHasPrefixData(function: Value) -> i32 where is_function(function);
        fn LLVMSetPrefixData(function: Value, data: Value) where is_function(function);
        fn LLVMGetFunctionCallConv(value: Value) -> u32 where is_function(value);
        fn LLVMHasPersonalityFn(value: Value) -> i32 where is_function(value);
        fn LLVMGetPersonalityFn(value: Value) -> Value where LLVMHasPersonalityFn(value) != 0;
        fn LLVMSetPersonalityFn(value: Value, personality: Value) where is_function(value);

        // Attributes
        fn LLVMGetEnumAttributeKindForName(name: &str; usize) -> u32;
        fn LLVMCreateEnumAttribute(context: Context, kind: u32, number: u64) -> Attribute where kind != 0;
        fn LLVMCreateStringAttribute(context: Context, key: &str; u32, text: &str; u32) -> Attribute;
        fn LLVMIsStringAttribute(attribute: Attribute) -> i32;
        fn LLVMIsTypeAttribute(attribute: Attribute) -> i32;
        fn LLVMGetEnumAttributeValue(attribute: Attribute) -> u64 where LLVMIsStringAttribute(attribute) == 0;
        fn LLVMGetStringAttributeValue(attribute: Attribute, length: &mut Length<u32>) -> Counted where LLVMIsStringAttribute(attribute) != 0;
        fn LLVMGetTypeAttributeValue(attribute: Attribute) -> Type where LLVMIsTypeAttribute(attribute) != 0;
        fn LLVMAddAttributeAtIndex(value: Value, place: u32, attribute: Attribute) where is_function(value);
        fn LLVMGetEnumAttributeAtIndex(value: Value, place: u32, kind: u32) -> Option<Attribute> where is_function(value);
        fn LLVMGetStringAttributeAtIndex(value: Value, place: u32, key: &str; u32) -> Option<Attribute> where is_function(value);
        fn LLVMRemoveEnumAttributeAtIndex(value: Value, place: u32, kind: u32) where is_function(value);
        fn LLVMRemoveStringAttributeAtIndex(value: Value, place: u32, key: &str; u32) where is_function(value);
        fn LLVMAddCallSiteAttribute(value: Value, place: u32, attribute: Attribute) where value.is_call();
        fn LLVMGetCallSiteAttributeCount(value: Value, place: u32) -> u32 where value.is_call();
        fn LLVMGetCallSiteEnumAttribute(value: Value, place: u32, kind: u32) -> Option<Attribute> where value.is_call();
        fn LLVMGetCallSiteStringAttribute(value: Value, place: u32, key: &str; u32) -> Option<Attribute> where value.is_call();
        fn LLVMRemoveCallSiteEnumAttribute(value: Value, place: u32, kind: u32) where value.is_call();
        fn LLVMRemoveCallSiteStringAttribute(value: Value, place: u32, key: &str; u32) where value.is_call();

        // Blocks
        fn LLVMGetFirstBasicBlock(value: Value) -> Option<Block> where is_function(value);
        fn LLVMGetNextBasicBlock(block: Block) -> Option<Block>;
        fn LLVMAppendBasicBlockInContext(context: Context, function: Value, name: &CStr) -> Block where is_function(function);
        fn LLVMInsertBasicBlockInContext(context: Context, before: Block, name: &CStr) -> Block;
        fn LLVMGetBasicBlockParent(block: Block) -> Value;
        fn LLVMGetBasicBlockTerminator(block: Block) -> Option<Value>;
        fn LLVMBasicBlockAsValue(block: Block) -> Value;
        fn LLVMGetFirstInstruction(block: Block) -> Option<Value>;

        // Instructions
        fn LLVMGetNextInstruction(value: Value) -> Option<Value> where is_instruction(value);
        fn LLVMGetInstructionParent(value: Value) -> Block where is_instruction(value);
        fn LLVMGetInstructionOpcode(value: Value) -> u32;
        fn LLVMInstructionEraseFromParent(value: Value) where is_instruction(value) && !value.is_used();
        fn LLVMInstructionClone(value: Value) -> Value where is_instruction(value);
        fn LLVMInstructionRemoveFromParent(value: Value) where is_instruction(value);
        fn LLVMGetNumSuccessors(value: Value) -> u32 where LLVMIsATerminatorInst(value).is_some();
        fn LLVMGetSuccessor(value: Value, index: u32) -> Block where index < LLVMGetNumSuccessors(value);
        fn LLVMSetSuccessor(value: Value, index: u32, block: Block) where index < LLVMGetNumSuccessors(value);
        fn LLVMGetCondition(value: Value) -> Value where is(value, &[Branch]) && LLVMGetNumSuccessors(value) == 2;
        fn LLVMGetICmpPredicate(value: Value) -> u32 where is(value, &[ICmp]);
        fn LLVMGetAllocatedType(value: Value) -> Type where is(value, &[Alloca]);
        fn LLVMGetGEPSourceElementType(value: Value) -> Type where value.operation() == Gep;
        fn LLVMIsInBounds(value: Value) -> i32 where value.operation() == Gep;
        fn LLVMGetVolatile(value: Value) -> i32 where is(value, &[Load, Store, AtomicRmw, CmpXchg]);
        fn LLVMSetVolatile(value: Value, volatile: i32) where is(value, &[Load, Store, AtomicRmw, CmpXchg]);
        fn LLVMSetOrdering(value: Value, ordering: u32) where is(value, &[Load, Store, AtomicRmw]);
        fn LLVMGetOrdering(value: Value) -> u32 where is(value, &[Load, Store, AtomicRmw]);
        fn LLVMGetAtomicRMWBinOp(value: Value) -> u32 where is(value, &[AtomicRmw]);
        fn LLVMGetNumIndices(value: Value) -> u32 where is(value, &[ExtractValue, InsertValue]);
        fn LLVMGetIndices(value: Value) -> *const u32 where is(value, &[ExtractValue, InsertValue]);
        fn LLVMCountIncoming(value: Value) -> u32 where is(value, &[Phi]);
        fn LLVMGetIncomingBlock(value: Value, index: u32) -> Block where index < LLVMCountIncoming(value);
        fn LLVMGetNumClauses(value: Value) -> u32 where is(value, &[LandingPad]);
        fn LLVMGetClause(value: Value, index: u32) -> Value where index < LLVMGetNumClauses(value);
        fn LLVMAddClause(value: Value, clause: Value) where is(value, &[LandingPad]);
        fn LLVMIsCleanup(value: Value) -> i32 where is(value, &[LandingPad]);
        fn LLVMSetCleanup(value: Value, cleanup: i32) where is(value, &[LandingPad]);

        // Calls
        fn LLVMGetCalledValue(value: Value) -> Value where value.is_call();
        fn LLVMGetInlineAsmAsmString(value: Value, length: &mut Length<usize>) -> Counted where LLVMIsAInlineAsm(value).is_some();
        fn LLVMGetInlineAsmConstraintString(value: Value, length: &mut Length<usize>) -> Counted where LLVMIsAInlineAsm(value).is_some();
        fn LLVMGetInlineAsm(ty: Type, text: &str; usize, constraints: &str; usize, has_effects: i32, aligns_stack: i32, dialect: u32, can_throw: i32) -> Value where is_signature(ty);
        fn LLVMGetCalledFunctionType(value: Value) -> Type where value.is_call();
        fn LLVMGetNumArgOperands(value: Value) -> u32 where value.is_call();
        fn LLVMGetInstructionCallConv(value: Value) -> u32 where value.is_call();
        fn LLVMSetInstructionCallConv(value: Value, convention: u32) where value.is_call();
        fn LLVMGetTailCallKind(value: Value) -> u32 where is(value, &[Call]);
        fn LLVMSetTailCallKind(value: Value, kind: u32) where is(value, &[Call]);
        fn LLVMGetNumOperandBundles(value: Value) -> u32 where value.is_call();
        fn LLVMGetOperandBundleAtIndex(value: Value, index: u32) -> BundleHandle where index < LLVMGetNumOperandBundles(value);
        fn LLVMGetOperandBundleTag(bundle: BundleHandle, length: &mut Length<usize>) -> Counted;
        fn LLVMGetNumOperandBundleArgs(bundle: BundleHandle) -> u32;
        fn LLVMGetOperandBundleArgAtIndex(bundle: BundleHandle, index: u32) -> Value where index < LLVMGetNumOperandBundleArgs(bundle);
        fn LLVMCreateOperandBundle(tag: &str; usize, values: &[Value]; u32) -> BundleHandle;

        // Metadata
        fn LLVMGetMDKindIDInContext(context: Context, name: &str; u32) -> u32;
        fn LLVMGetMetadata(value: Value, kind: u32) -> Option<Value> where is_instruction(value);
        fn LLVMSetMetadata(value: Value, kind: u32, node: Option<Value>) where is_instruction(value);
        fn LLVMMDNodeInContext(context: Context, operands: &[Value]; u32) -> Value;
        fn LLVMMDStringInContext(context: Context, text: &str; u32) -> Value;
        fn LLVMGetMDString(value: Value, length: &mut Length<u32>) -> Counted;
        fn LLVMIsAMDNode(value: Value) -> Option<Value>;
        fn LLVMInstructionGetDebugLoc(value: Value) -> Option<Metadata> where is_instruction(value);
        fn LLVMInstructionSetDebugLoc(value: Value, location: Option<Metadata>) where is_instruction(value);
        fn LLVMGetDebugLocLine(value: Value) -> u32 where is_global(value) || is_instruction(value);
        fn LLVMGetDebugLocFilename(value: Value, length: &mut Length<u32>) -> Counted where is_global(value) || is_instruction(value);
        fn LLVMDILocationGetInlinedAt(location: Metadata) -> Option<Metadata>;
        fn LLVMDILocationGetLine(location: Metadata) -> u32;
        fn LLVMGetSubprogram(value: Value) -> Option<Metadata> where is_function(value);
        fn LLVMDIBuilderCreateDebugLocation(context: Context, line: u32, column: u32, scope: Metadata, inlined_at: Option<Metadata>) -> Metadata;

        // Builders
        fn LLVMCreateBuilderInContext(context: Context) -> BuilderHandle;
        fn LLVMPositionBuilderBefore(builder: BuilderHandle, value: Value) where is_instruction(value);
        fn LLVMPositionBuilderBeforeInstrAndDbgRecords(builder: BuilderHandle, value: Value) where is_instruction(value);
        fn LLVMGetInsertBlock(builder: BuilderHandle) -> Block;
        fn LLVMPositionBuilderAtEnd(builder: BuilderHandle, block: Block);
        fn LLVMSetCurrentDebugLocation2(builder: BuilderHandle, location: Option<Metadata>);
        fn LLVMInsertIntoBuilderWithName(builder: BuilderHandle, value: Value, name: &CStr) where is_instruction(value);
        fn LLVMBuildBinOp(builder: BuilderHandle, opcode: u32, left: Value, right: Value, name: &CStr) -> Value where left.ty() == right.ty();
        fn LLVMBuildCast(builder: BuilderHandle, opcode: u32, value: Value, ty: Type, name: &CStr) -> Value;
        fn LLVMBuildIntCast2(builder: BuilderHandle, value: Value, ty: Type, signed: i32, name: &CStr) -> Value;
        fn LLVMBuildICmp(builder: BuilderHandle, predicate: u32, left: Value, right: Value, name: &CStr) -> Value where left.ty() == right.ty();
        fn LLVMBuildSelect(builder: BuilderHandle, condition: Value, then: Value, otherwise: Value, name: &CStr) -> Value where then.ty() == otherwise.ty();
        fn LLVMBuildShuffleVector(builder: BuilderHandle, first: Value, second: Value, mask: Value, name: &CStr) -> Value where first.ty() == second.ty() && mask.is_constant();
        fn LLVMGetNumMaskElements(shuffle: Value) -> u32 where is(shuffle, &[ShuffleVector]);
        fn LLVMGetMaskValue(shuffle: Value, lane: u32) -> i32 where lane < LLVMGetNumMaskElements(shuffle);
        fn LLVMBuildFreeze(builder: BuilderHandle, value: Value, name: &CStr) -> Value;
        fn LLVMBuildPhi(builder: BuilderHandle, ty: Type, name: &CStr) -> Value;
        fn LLVMBuildAlloca(builder: BuilderHandle, ty: Type, name: &CStr) -> Value;
        fn LLVMBuildArrayAlloca(builder: BuilderHandle, ty: Type, count: Value, name: &CStr) -> Value;
        fn LLVMBuildLoad2(builder: BuilderHandle, ty: Type, pointer: Value, name: &CStr) -> Value;
        fn LLVMBuildStore(builder: BuilderHandle, value: Value, pointer: Value) -> Value;
        fn LLVMBuildGEP2(builder: BuilderHandle, ty: Type, pointer: Value, indices: &[Value]; u32, name: &CStr) -> Value;
        fn LLVMBuildInBoundsGEP2(builder: BuilderHandle, ty: Type, pointer: Value, indices: &[Value]; u32, name: &CStr) -> Value;
        fn LLVMBuildExtractValue(builder: BuilderHandle, value: Value, index: u32, name: &CStr) -> Value where u64::from(index) < member_count(value.ty());
        fn LLVMBuildInsertValue(builder: BuilderHandle, value: Value, field: Value, index: u32, name: &CStr) -> Value where u64::from(index) < member_count(value.ty());
        fn LLVMBuildExtractElement(builder: BuilderHandle, value: Value, index: Value, name: &CStr) -> Value where value.ty().is_vector();
        fn LLVMBuildInsertElement(builder: BuilderHandle, vector: Value, lane: Value, index: Value, name: &CStr) -> Value where vector.ty().is_vector();
        fn LLVMBuildMemSet(builder: BuilderHandle, pointer: Value, byte: Value, length: Value, alignment: u32) -> Value;
        fn LLVMBuildLandingPad(builder: BuilderHandle, ty: Type, personality: Option<Value>, clauses: u32, name: &CStr) -> Value;
        fn LLVMBuildBr(builder: BuilderHandle, block: Block) -> Value;
        fn LLVMBuildCallBr(builder: BuilderHandle, ty: Type, callee: Value, next: Block, others: &[Block]; u32, arguments: &[Value]; u32, bundles: &[BundleHandle]; u32, name: &CStr) -> Value where fits(ty, arguments);
        fn LLVMBuildCondBr(builder: BuilderHandle, condition: Value, then: Block, otherwise: Block) -> Value;
        fn LLVMBuildRet(builder: BuilderHandle, result: Option<Value>) -> Value;
        fn LLVMBuildUnreachable(builder: BuilderHandle) -> Value;
        fn LLVMBuildCallWithOperandBundles(builder: BuilderHandle, ty: Type, callee: Value, arguments: &[Value]; u32, bundles: &[BundleHandle]; u32, name: &CStr) -> Value where fits(ty, arguments);
        fn LLVMBuildInvokeWithOperandBundles(builder: BuilderHandle, ty: Type, callee: Value, arguments: &[Value]; u32, normal: Block, unwind: Block, bundles: &[BundleHandle]; u32, name: &CStr) -> Value where fits(ty, arguments);
    }

    // These free their argument, or use an array whose length they are not told.
    unsafe {
        fn LLVMParseCommandLineOptions(count: i32, words: *const *const c_char, overview: &CStr);
        fn LLVMDisposeMessage(message: Message);
        fn LLVMGetErrorMessage(error: Failure) -> Text;
        fn LLVMDisposeMemoryBuffer(buffer: Buffer);
        fn LLVMParseIRInContext(context: Context, buffer: Buffer, module: &mut Option<ModuleHandle>, error: &mut Message) -> i32;
        fn LLVMGetBitcodeModuleInContext2(context: Context, buffer: Buffer, module: &mut Option<ModuleHandle>) -> i32;
        fn LLVMGetNamedMetadataOperands(module: ModuleHandle, name: &CStr, operands: *mut Option<Value>);
        fn LLVMContextDispose(context: Context);
        fn LLVMDisposeTargetData(layout: Layout);
        fn LLVMDisposeModule(module: ModuleHandle);
        fn LLVMLinkModules2(module: ModuleHandle, source: ModuleHandle) -> i32;
        fn LLVMDisposePassBuilderOptions(options: PassOptions);
        fn LLVMGetStructElementTypes(ty: Type, fields: *mut Option<Type>);
        fn LLVMGetParams(value: Value, parameters: *mut Option<Value>);
        fn LLVMGetCallSiteAttributes(value: Value, place: u32, attributes: *mut Option<Attribute>);
        fn LLVMAddIncoming(value: Value, values: *const Value, blocks: *const Block, count: u32);
        fn LLVMDisposeOperandBundle(bundle: BundleHandle);
        fn LLVMDisposeBuilder(builder: BuilderHandle);
    }
}
