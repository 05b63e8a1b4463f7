// The parts of node-llama-cpp that we use. It is installed on first use, so its types are not here.

export type TokenId = number;

export type Tokenizer = (text: string, special?: boolean | "builtin", trim?: string) => TokenId[];

export interface LlamaModule {
  getLlama(options: object): Promise<Llama>;
  resolveChatWrapper(model: LlamaModel, options: object): ChatWrapper;
  LlamaGrammarEvaluationState: new (options: { model: LlamaModel; grammar: object }) => object;
  InsufficientMemoryError: new () => Error;
}

export interface Llama {
  readonly cpuMathCores: number;
  maxThreads: number;
  loadModel(options: { modelPath: string; loadSignal?: AbortSignal }): Promise<LlamaModel>;
  createGrammar(options: { grammar: string }): Promise<object>;
}

export interface LlamaModel {
  readonly architecture: string;
  readonly trainContextSize: number;
  readonly tokenizer: Tokenizer;
  detokenize(tokens: TokenId[], special: boolean, before?: TokenId[]): string;
  getTokenAttributes(token: TokenId): { userDefined: boolean };
  createContext(options: object): Promise<LlamaContext>;
  dispose(): Promise<void>;
}

export interface LlamaContext {
  getSequence(): Sequence;
  dispose(): Promise<void>;
}

/** The tokens that the model has read, and its state after them. */
export interface Sequence {
  readonly contextSize: number;
  readonly nextTokenIndex: number;
  readonly needsCheckpoints: boolean;
  compareContextTokens(tokens: TokenId[]): { firstDifferentIndex: number };
  saveStateToFile(path: string): Promise<unknown>;
  loadStateFromFile(path: string, risk: { acceptRisk: true }): Promise<void>;
  clearHistory(): Promise<void>;
  adaptStateToTokens(tokens: TokenId[], allowShift: boolean): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: TokenId[], options: object): Promise<void>;
  evaluateWithMetadata(
    tokens: TokenId[],
    wanted: { confidence?: boolean },
    options: object,
  ): AsyncIterable<{ token: TokenId; confidence?: number }>;
}

/** What one sequence has waiting to be computed. */
export interface BatchItem {
  readonly tokens: readonly TokenId[];
  readonly evaluationPriority: number;
}

export type ChatItem =
  { type: "system" | "user"; text: string } | { type: "model"; response: string[] };

export interface ChatWrapper {
  generateContextState(options: { chatHistory: ChatItem[] }): {
    contextText: { tokenize(tokenizer: Tokenizer): TokenId[] };
  };
}
