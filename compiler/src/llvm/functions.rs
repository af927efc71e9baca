// The declarations that `api.rs` turns into its table.
functions! {
    // Process and context
    fn LLVMInstallFatalErrorHandler(handler: extern "C" fn(Text));
    fn LLVMParseCommandLineOptions(count: i32, words: *const Text, overview: Text);
    fn LLVMContextCreate() -> Raw;
    fn LLVMContextSetDiagnosticHandler(context: Raw, handler: extern "C" fn(Raw, *mut c_void), data: *mut c_void);
    fn LLVMGetDiagInfoDescription(info: Raw) -> Message;
    fn LLVMGetDiagInfoSeverity(info: Raw) -> u32;
    fn LLVMDisposeMessage(message: Message);
    fn LLVMGetVersion(major: *mut u32, minor: *mut u32, patch: *mut u32);
    fn LLVMGetErrorMessage(error: Raw) -> Message;
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(start: Text, length: usize, name: Text) -> Raw;
    fn LLVMGetBufferStart(buffer: Raw) -> Text;
    fn LLVMGetBufferSize(buffer: Raw) -> usize;
    fn LLVMDisposeMemoryBuffer(buffer: Raw);

    // Modules
    fn LLVMParseIRInContext(context: Raw, buffer: Raw, module: *mut Option<Raw>, error: *mut Message) -> i32;
    fn LLVMCloneModule(module: Raw) -> Raw;
    fn LLVMGetModuleFlag(module: Raw, key: Text, length: usize) -> Option<Raw>;
    fn LLVMAppendModuleInlineAsm(module: Raw, text: Text, length: usize);
    fn LLVMGetNamedMetadataNumOperands(module: Raw, name: Text) -> u32;
    fn LLVMGetNamedMetadataOperands(module: Raw, name: Text, operands: *mut Option<Value>);
    fn LLVMDisposeModule(module: Raw);
    fn LLVMVerifyModule(module: Raw, action: u32, error: *mut Message) -> i32;
    fn LLVMLinkModules2(module: Raw, source: Raw) -> i32;
    fn LLVMPrintModuleToString(module: Raw) -> Message;
    fn LLVMWriteBitcodeToMemoryBuffer(module: Raw) -> Raw;
    fn LLVMGetTarget(module: Raw) -> Text;
    fn LLVMSetTarget(module: Raw, triple: Text);
    fn LLVMGetDataLayoutStr(module: Raw) -> Text;
    fn LLVMSetDataLayout(module: Raw, layout: Text);
    fn LLVMGetModuleDataLayout(module: Raw) -> Layout;
    fn LLVMGetFirstFunction(module: Raw) -> Option<Value>;
    fn LLVMGetNextFunction(value: Value) -> Option<Value>;
    fn LLVMGetFirstGlobal(module: Raw) -> Option<Value>;
    fn LLVMGetNextGlobal(value: Value) -> Option<Value>;
    fn LLVMGetNamedFunction(module: Raw, name: Text) -> Option<Value>;
    fn LLVMGetNamedGlobal(module: Raw, name: Text) -> Option<Value>;
    fn LLVMAddFunction(module: Raw, name: Text, ty: Type) -> Value;
    fn LLVMAddGlobal(module: Raw, ty: Type, name: Text) -> Value;
    fn LLVMLookupIntrinsicID(name: Text, length: usize) -> u32;
    fn LLVMGetIntrinsicDeclaration(module: Raw, id: u32, types: *const Type, count: usize) -> Value;

    // Target machines
    fn LLVMGetTargetFromTriple(triple: Text, target: *mut Option<Raw>, error: *mut Message) -> i32;
    fn LLVMCreateTargetMachine(target: Raw, triple: Text, cpu: Text, features: Text, level: u32, relocation: u32, code_model: u32) -> Raw;
    fn LLVMSetTargetMachineGlobalISel(machine: Raw, enable: i32);
    fn LLVMCreateTargetDataLayout(machine: Raw) -> Layout;
    fn LLVMCopyStringRepOfTargetData(layout: Layout) -> Message;
    fn LLVMGetHostCPUName() -> Message;
    fn LLVMGetHostCPUFeatures() -> Message;
    fn LLVMTargetMachineEmitToMemoryBuffer(machine: Raw, module: Raw, kind: u32, error: *mut Message, buffer: *mut Option<Raw>) -> i32;
    fn LLVMCreatePassBuilderOptions() -> Raw;
    fn LLVMPassBuilderOptionsSetLoopVectorization(options: Raw, enable: i32);
    fn LLVMPassBuilderOptionsSetSLPVectorization(options: Raw, enable: i32);
    fn LLVMDisposePassBuilderOptions(options: Raw);
    fn LLVMRunPasses(module: Raw, passes: Text, machine: Raw, options: Raw) -> Option<Raw>;

    // Types
    fn LLVMGetTypeKind(ty: Type) -> u32;
    fn LLVMIntTypeInContext(context: Raw, bits: u32) -> Type;
    fn LLVMVoidTypeInContext(context: Raw) -> Type;
    fn LLVMTokenTypeInContext(context: Raw) -> Type;
    fn LLVMPointerTypeInContext(context: Raw, space: u32) -> Type;
    fn LLVMStructTypeInContext(context: Raw, fields: *const Type, count: u32, packed: i32) -> Type;
    fn LLVMArrayType2(element: Type, count: u64) -> Type;
    fn LLVMVectorType(element: Type, count: u32) -> Type;
    fn LLVMScalableVectorType(element: Type, count: u32) -> Type;
    fn LLVMFunctionType(result: Type, parameters: *const Type, count: u32, variadic: i32) -> Type;
    fn LLVMGetIntTypeWidth(ty: Type) -> u32;
    fn LLVMGetPointerAddressSpace(ty: Type) -> u32;
    fn LLVMGetElementType(ty: Type) -> Type;
    fn LLVMGetArrayLength2(ty: Type) -> u64;
    fn LLVMGetVectorSize(ty: Type) -> u32;
    fn LLVMCountStructElementTypes(ty: Type) -> u32;
    fn LLVMGetStructElementTypes(ty: Type, fields: *mut Option<Type>);
    fn LLVMIsLiteralStruct(ty: Type) -> i32;
    fn LLVMGetStructName(ty: Type) -> Text;
    fn LLVMGetReturnType(ty: Type) -> Type;
    fn LLVMCountParamTypes(ty: Type) -> u32;
    fn LLVMIsFunctionVarArg(ty: Type) -> i32;
    fn LLVMTypeIsSized(ty: Type) -> i32;
    fn LLVMPrintTypeToString(ty: Type) -> Message;
    fn LLVMABISizeOfType(layout: Layout, ty: Type) -> u64;
    fn LLVMStoreSizeOfType(layout: Layout, ty: Type) -> u64;
    fn LLVMElementAtOffset(layout: Layout, ty: Type, offset: u64) -> u32;
    fn LLVMStructGetTypeAtIndex(ty: Type, field: u32) -> Type;
    fn LLVMOffsetOfElement(layout: Layout, ty: Type, field: u32) -> u64;

    // Values
    fn LLVMTypeOf(value: Value) -> Type;
    fn LLVMGetValueKind(value: Value) -> u32;
    fn LLVMGetValueName2(value: Value, length: *mut usize) -> Text;
    fn LLVMPrintValueToString(value: Value) -> Message;
    fn LLVMReplaceAllUsesWith(value: Value, new: Value);
    fn LLVMGetFirstUse(value: Value) -> Option<Raw>;
    fn LLVMGetNextUse(edge: Raw) -> Option<Raw>;
    fn LLVMGetUser(edge: Raw) -> Value;
    fn LLVMGetNumOperands(value: Value) -> i32;
    fn LLVMGetOperand(value: Value, index: u32) -> Option<Value>;
    fn LLVMSetOperand(value: Value, index: u32, operand: Value);
    fn LLVMGetAlignment(value: Value) -> u32;
    fn LLVMSetAlignment(value: Value, bytes: u32);

    // Constants
    fn LLVMIsConstant(value: Value) -> i32;
    fn LLVMIsUndef(value: Value) -> i32;
    fn LLVMConstVector(lanes: *const Value, count: u32) -> Value;
    fn LLVMIsNull(value: Value) -> i32;
    fn LLVMConstInt(ty: Type, bits: u64, signed: i32) -> Value;
    fn LLVMConstNull(ty: Type) -> Value;
    fn LLVMGetPoison(ty: Type) -> Value;
    fn LLVMConstIntGetSExtValue(value: Value) -> i64;
    fn LLVMConstStructInContext(context: Raw, fields: *const Value, count: u32, packed: i32) -> Value;
    fn LLVMConstArray2(element: Type, items: *const Value, count: u64) -> Value;
    fn LLVMConstGEP2(ty: Type, pointer: Value, indices: *const Value, count: u32) -> Value;
    fn LLVMConstPointerCast(value: Value, ty: Type) -> Value;
    fn LLVMGetAggregateElement(value: Value, index: u32) -> Option<Value>;
    fn LLVMGetConstOpcode(value: Value) -> u32;

    // Functions and global variables
    fn LLVMGetGlobalParent(value: Value) -> Raw;
    fn LLVMIsDeclaration(value: Value) -> i32;
    fn LLVMGetLinkage(value: Value) -> u32;
    fn LLVMSetLinkage(value: Value, linkage: u32);
    fn LLVMSetVisibility(value: Value, visibility: u32);
    fn LLVMGetSection(value: Value) -> Text;
    fn LLVMSetSection(value: Value, name: Text);
    fn LLVMGetComdat(value: Value) -> Option<Raw>;
    fn LLVMSetComdat(value: Value, comdat: Option<Raw>);
    fn LLVMGlobalGetValueType(value: Value) -> Type;
    fn LLVMGetInitializer(value: Value) -> Option<Value>;
    fn LLVMSetInitializer(value: Value, initializer: Value);
    fn LLVMIsGlobalConstant(value: Value) -> i32;
    fn LLVMIsThreadLocal(value: Value) -> i32;
    fn LLVMGetThreadLocalMode(value: Value) -> u32;
    fn LLVMSetThreadLocalMode(value: Value, mode: u32);
    fn LLVMDeleteGlobal(value: Value);
    fn LLVMGetIntrinsicID(value: Value) -> u32;
    fn LLVMCountParams(value: Value) -> u32;
    fn LLVMGetParams(value: Value, parameters: *mut Option<Value>);
    fn LLVMGetParamParent(value: Value) -> Value;
    fn LLVMGetGC(value: Value) -> Text;
    fn LLVMSetGC(value: Value, name: Text);
    fn LLVMHasPrefixData(function: Value) -> i32;
    fn LLVMSetPrefixData(function: Value, data: Value);
    fn LLVMGetFunctionCallConv(value: Value) -> u32;
    fn LLVMHasPersonalityFn(value: Value) -> i32;
    fn LLVMGetPersonalityFn(value: Value) -> Value;
    fn LLVMSetPersonalityFn(value: Value, personality: Value);

    // Attributes
    fn LLVMGetEnumAttributeKindForName(name: Text, length: usize) -> u32;
    fn LLVMCreateEnumAttribute(context: Raw, kind: u32, number: u64) -> Attribute;
    fn LLVMCreateStringAttribute(context: Raw, key: Text, key_length: u32, text: Text, text_length: u32) -> Attribute;
    fn LLVMGetEnumAttributeValue(attribute: Attribute) -> u64;
    fn LLVMGetStringAttributeValue(attribute: Attribute, length: *mut u32) -> Text;
    fn LLVMGetTypeAttributeValue(attribute: Attribute) -> Type;
    fn LLVMAddAttributeAtIndex(value: Value, place: u32, attribute: Attribute);
    fn LLVMGetEnumAttributeAtIndex(value: Value, place: u32, kind: u32) -> Option<Attribute>;
    fn LLVMGetStringAttributeAtIndex(value: Value, place: u32, key: Text, length: u32) -> Option<Attribute>;
    fn LLVMRemoveEnumAttributeAtIndex(value: Value, place: u32, kind: u32);
    fn LLVMRemoveStringAttributeAtIndex(value: Value, place: u32, key: Text, length: u32);
    fn LLVMAddCallSiteAttribute(value: Value, place: u32, attribute: Attribute);
    fn LLVMGetCallSiteAttributeCount(value: Value, place: u32) -> u32;
    fn LLVMGetCallSiteAttributes(value: Value, place: u32, attributes: *mut Option<Attribute>);
    fn LLVMGetCallSiteEnumAttribute(value: Value, place: u32, kind: u32) -> Option<Attribute>;
    fn LLVMGetCallSiteStringAttribute(value: Value, place: u32, key: Text, length: u32) -> Option<Attribute>;
    fn LLVMRemoveCallSiteEnumAttribute(value: Value, place: u32, kind: u32);
    fn LLVMRemoveCallSiteStringAttribute(value: Value, place: u32, key: Text, length: u32);

    // Blocks
    fn LLVMGetFirstBasicBlock(value: Value) -> Option<Block>;
    fn LLVMGetNextBasicBlock(block: Block) -> Option<Block>;
    fn LLVMAppendBasicBlockInContext(context: Raw, function: Value, name: Text) -> Block;
    fn LLVMInsertBasicBlockInContext(context: Raw, before: Block, name: Text) -> Block;
    fn LLVMGetBasicBlockParent(block: Block) -> Value;
    fn LLVMGetBasicBlockTerminator(block: Block) -> Option<Value>;
    fn LLVMBasicBlockAsValue(block: Block) -> Value;
    fn LLVMGetFirstInstruction(block: Block) -> Option<Value>;

    // Instructions
    fn LLVMGetNextInstruction(value: Value) -> Option<Value>;
    fn LLVMGetInstructionParent(value: Value) -> Block;
    fn LLVMGetInstructionOpcode(value: Value) -> u32;
    fn LLVMInstructionEraseFromParent(value: Value);
    fn LLVMInstructionClone(value: Value) -> Value;
    fn LLVMInstructionRemoveFromParent(value: Value);
    fn LLVMGetNumSuccessors(value: Value) -> u32;
    fn LLVMGetSuccessor(value: Value, index: u32) -> Block;
    fn LLVMSetSuccessor(value: Value, index: u32, block: Block);
    fn LLVMGetCondition(value: Value) -> Value;
    fn LLVMGetICmpPredicate(value: Value) -> u32;
    fn LLVMGetAllocatedType(value: Value) -> Type;
    fn LLVMGetGEPSourceElementType(value: Value) -> Type;
    fn LLVMIsInBounds(value: Value) -> i32;
    fn LLVMGetVolatile(value: Value) -> i32;
    fn LLVMSetVolatile(value: Value, volatile: i32);
    fn LLVMSetOrdering(value: Value, ordering: u32);
    fn LLVMGetOrdering(value: Value) -> u32;
    fn LLVMGetAtomicRMWBinOp(value: Value) -> u32;
    fn LLVMGetNumIndices(value: Value) -> u32;
    fn LLVMGetIndices(value: Value) -> *const u32;
    fn LLVMCountIncoming(value: Value) -> u32;
    fn LLVMGetIncomingBlock(value: Value, index: u32) -> Block;
    fn LLVMAddIncoming(value: Value, values: *const Value, blocks: *const Block, count: u32);
    fn LLVMGetNumClauses(value: Value) -> u32;
    fn LLVMGetClause(value: Value, index: u32) -> Value;
    fn LLVMAddClause(value: Value, clause: Value);
    fn LLVMIsCleanup(value: Value) -> i32;
    fn LLVMSetCleanup(value: Value, cleanup: i32);

    // Calls
    fn LLVMGetCalledValue(value: Value) -> Value;
    fn LLVMGetInlineAsmAsmString(value: Value, length: *mut usize) -> Text;
    fn LLVMGetInlineAsmConstraintString(value: Value, length: *mut usize) -> Text;
    fn LLVMGetInlineAsm(ty: Type, text: Text, length: usize, constraints: Text, constraints_length: usize, has_effects: i32, aligns_stack: i32, dialect: u32, can_throw: i32) -> Value;
    fn LLVMGetCalledFunctionType(value: Value) -> Type;
    fn LLVMGetNumArgOperands(value: Value) -> u32;
    fn LLVMGetInstructionCallConv(value: Value) -> u32;
    fn LLVMSetInstructionCallConv(value: Value, convention: u32);
    fn LLVMGetTailCallKind(value: Value) -> u32;
    fn LLVMSetTailCallKind(value: Value, kind: u32);
    fn LLVMGetNumOperandBundles(value: Value) -> u32;
    fn LLVMGetOperandBundleAtIndex(value: Value, index: u32) -> Raw;
    fn LLVMGetOperandBundleTag(bundle: Raw, length: *mut usize) -> Text;
    fn LLVMGetNumOperandBundleArgs(bundle: Raw) -> u32;
    fn LLVMGetOperandBundleArgAtIndex(bundle: Raw, index: u32) -> Value;
    fn LLVMCreateOperandBundle(tag: Text, length: usize, values: *const Value, count: u32) -> Raw;
    fn LLVMDisposeOperandBundle(bundle: Raw);

    // Metadata
    fn LLVMGetMDKindIDInContext(context: Raw, name: Text, length: u32) -> u32;
    fn LLVMGetMetadata(value: Value, kind: u32) -> Option<Value>;
    fn LLVMSetMetadata(value: Value, kind: u32, node: Option<Value>);
    fn LLVMMDNodeInContext(context: Raw, operands: *const Value, count: u32) -> Value;
    fn LLVMMDStringInContext(context: Raw, text: Text, length: u32) -> Value;
    fn LLVMGetMDString(value: Value, length: *mut u32) -> Text;
    fn LLVMIsAMDNode(value: Value) -> Option<Value>;
    fn LLVMInstructionGetDebugLoc(value: Value) -> Option<Raw>;
    fn LLVMGetDebugLocLine(value: Value) -> u32;
    fn LLVMGetDebugLocFilename(value: Value, length: *mut u32) -> Text;
    fn LLVMGetSubprogram(value: Value) -> Option<Raw>;
    fn LLVMDIBuilderCreateDebugLocation(context: Raw, line: u32, column: u32, scope: Raw, inlined_at: Option<Raw>) -> Raw;

    // Builders
    fn LLVMCreateBuilderInContext(context: Raw) -> Raw;
    fn LLVMDisposeBuilder(builder: Raw);
    fn LLVMPositionBuilderBefore(builder: Raw, value: Value);
    fn LLVMPositionBuilderAtEnd(builder: Raw, block: Block);
    fn LLVMSetCurrentDebugLocation2(builder: Raw, location: Option<Raw>);
    fn LLVMInsertIntoBuilderWithName(builder: Raw, value: Value, name: Text);
    fn LLVMBuildBinOp(builder: Raw, opcode: u32, left: Value, right: Value, name: Text) -> Value;
    fn LLVMBuildCast(builder: Raw, opcode: u32, value: Value, ty: Type, name: Text) -> Value;
    fn LLVMBuildIntCast2(builder: Raw, value: Value, ty: Type, signed: i32, name: Text) -> Value;
    fn LLVMBuildICmp(builder: Raw, predicate: u32, left: Value, right: Value, name: Text) -> Value;
    fn LLVMBuildSelect(builder: Raw, condition: Value, then: Value, otherwise: Value, name: Text) -> Value;
    fn LLVMBuildShuffleVector(builder: Raw, first: Value, second: Value, mask: Value, name: Text) -> Value;
    fn LLVMGetNumMaskElements(shuffle: Value) -> u32;
    fn LLVMGetMaskValue(shuffle: Value, lane: u32) -> i32;
    fn LLVMBuildFreeze(builder: Raw, value: Value, name: Text) -> Value;
    fn LLVMBuildPhi(builder: Raw, ty: Type, name: Text) -> Value;
    fn LLVMBuildAlloca(builder: Raw, ty: Type, name: Text) -> Value;
    fn LLVMBuildArrayAlloca(builder: Raw, ty: Type, count: Value, name: Text) -> Value;
    fn LLVMBuildLoad2(builder: Raw, ty: Type, pointer: Value, name: Text) -> Value;
    fn LLVMBuildStore(builder: Raw, value: Value, pointer: Value) -> Value;
    fn LLVMBuildGEP2(builder: Raw, ty: Type, pointer: Value, indices: *const Value, count: u32, name: Text) -> Value;
    fn LLVMBuildInBoundsGEP2(builder: Raw, ty: Type, pointer: Value, indices: *const Value, count: u32, name: Text) -> Value;
    fn LLVMBuildExtractValue(builder: Raw, value: Value, index: u32, name: Text) -> Value;
    fn LLVMBuildInsertValue(builder: Raw, value: Value, field: Value, index: u32, name: Text) -> Value;
    fn LLVMBuildExtractElement(builder: Raw, value: Value, index: Value, name: Text) -> Value;
    fn LLVMBuildInsertElement(builder: Raw, vector: Value, lane: Value, index: Value, name: Text) -> Value;
    fn LLVMBuildMemSet(builder: Raw, pointer: Value, byte: Value, length: Value, alignment: u32) -> Value;
    fn LLVMBuildLandingPad(builder: Raw, ty: Type, personality: Option<Value>, clauses: u32, name: Text) -> Value;
    fn LLVMBuildBr(builder: Raw, block: Block) -> Value;
    fn LLVMBuildCallBr(builder: Raw, ty: Type, callee: Value, next: Block, others: *const Block, other_count: u32, arguments: *const Value, count: u32, bundles: *const Raw, bundle_count: u32, name: Text) -> Value;
    fn LLVMBuildCondBr(builder: Raw, condition: Value, then: Block, otherwise: Block) -> Value;
    fn LLVMBuildRet(builder: Raw, result: Option<Value>) -> Value;
    fn LLVMBuildUnreachable(builder: Raw) -> Value;
    fn LLVMBuildCallWithOperandBundles(builder: Raw, ty: Type, callee: Value, arguments: *const Value, count: u32, bundles: *const Raw, bundle_count: u32, name: Text) -> Value;
    fn LLVMBuildInvokeWithOperandBundles(builder: Raw, ty: Type, callee: Value, arguments: *const Value, count: u32, normal: Block, unwind: Block, bundles: *const Raw, bundle_count: u32, name: Text) -> Value;
}
