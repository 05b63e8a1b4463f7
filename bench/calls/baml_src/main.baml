generator target {
  output_type "typescript"
  output_dir "../"
  version "0.226.2"
}

class Mail {
  sender string
  summary string
  amount float
  urgent bool
}

client<llm> Mock {
  provider openai-generic
  options {
    base_url env.OPENAI_BASE_URL
    model "mock"
  }
}

function Read(text: string) -> Mail {
  client Mock
  prompt #"{{ text }} {{ ctx.output_format }}"#
}
