import type { Refusal, RefusalCode } from "../../engine/command.js";
import { DECIDED } from "./gates.js";

function refusal({ refused, message, run, nearest, problems, limit, gates = [] }: Refusal, subject: string): string {
  const [gate] = gates;
  const title = `“${gate?.title}”`;
  const decision = gate?.decision;
  const sentences: Record<RefusalCode, string> = {
    duplicate: "这条消息已经收到过了。",
    "unknown-workflow": `没有名为“${subject}”的工作流。${nearest ? `你是想找“${nearest}”吗？` : ""}`,
    "broken-workflow": `${subject} 的文件有错误，无法运行。`,
    disabled: `${subject} 已停用。启用方法：cuegate enable ${subject}`,
    "not-allowed": `你无权使用 ${subject}。`,
    "bad-inputs": `${subject} 的输入有误，无法启动。`,
    "not-configured": `${subject} 缺少配置，暂时无法运行：\n${message}`,
    busy: run ? `工作区正被 ${run} 使用。请等它结束，或将其取消。` : "还有其他运行在等待这个工作区。",
    "queue-full": `${subject} 排队的运行数已达上限（limits.queuedRuns）。`,
    "unknown-run": `没有名为“${subject}”的运行。`,
    "unknown-step": `${subject} 中没有这个步骤。用 /wf status ${subject} 查看它的步骤。`,
    "unknown-gate": "找不到这项审批，它的运行可能已不在历史记录中。",
    "no-open-gate": `${subject} 没有待处理的审批。`,
    "several-gates": `${subject} 有多项待处理的审批，请指明是哪一项。`,
    decided: `${title}第 ${gate?.round} 轮已由 ${decision?.by.name ?? decision?.by.id} ${DECIDED[decision?.choice ?? "approve"]}。`,
    changed: `没有批准任何内容：${title}展示之后，${gate?.changed?.slice(0, 3).join("、")} 有了改动。将按现在的内容重新询问。`,
    "bad-answer": `${title}的回答有误：${problems?.map(({ input }) => input).join("、")}。请再试一次。`,
    "already-approved": `你已批准过${title}，共需 ${gate?.approvals} 位不同的人批准。`,
    "approved-by-others": `${subject} 已由其他人批准，现在只有管理员可以指挥它的智能体，或重做已完成的步骤。`,
    unchanged: `内容与${title}现在展示的相同，没有修改。`,
    superseded: gate ? `${title}第 ${gate.round} 轮已经结束。` : "这个请求已经结束。",
    expired: `${title}在你决定之前已过期。`,
    "not-approver": `只有指定的审批人才能决定${title}。`,
    initiator: `这次运行由你发起，${title}须由其他人决定。`,
    "needs-override": `${title}应由指定的人决定。操作员需要越权决定，且会留下记录。`,
    "choice-not-offered": `${title}只能${gate?.allow.map((choice) => DECIDED[choice]).join("或")}。`,
    "needs-feedback": "退回修改需要附上意见，请说明要改什么。",
    "unknown-schedule": "没有这项安排。",
    "not-owner": "只有安排它的人或管理员可以取消。",
    "too-many-schedules": `每人最多 ${limit} 项定时安排和提醒，请先取消一项。`,
    "schedule-too-often": `定时安排最多每 ${limit} 分钟触发一次。`,
    "schedule-too-long": `一项安排的文字和输入最多 ${limit} 个字符。`,
    "schedule-past": "这个时间已经过去了。",
    "no-agent": `${subject} 现在没有智能体在工作，消息没有转达。`,
    "several-questions": `${subject} 有多个智能体在提问，请分别回复。`,
    "bad-message": "发给智能体的消息不能为空，最多 20000 个字符，每个步骤最多 50 条。",
    "already-ended": `${subject} 已经结束。`,
    "not-resumable": `${subject} 无法继续。只有失败、中断或已取消的运行才能继续。`,
    "not-renamed": message,
  };
  return sentences[refused];
}

const en = {
  /** `subject` is the workflow or run that was named. */
  refusal: ({ message }: Refusal, _subject: string) => message,
};

const zh: typeof en = {
  refusal,
};

export const REFUSAL_WORDS = { en, zh };
